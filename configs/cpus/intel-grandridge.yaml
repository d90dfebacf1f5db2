cpu: intel-grandridge
description: Grand Ridge (Atom for networks, with Sierra Forest's cores)
extends: intel-sierraforest
match: {vendor: GenuineIntel, family: 6, models: [0xb6]}
source: "github.com/intel/perfmon, GRR/events/grandridge_core.json"
