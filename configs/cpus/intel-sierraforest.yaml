cpu: intel-sierraforest
description: Sierra Forest (Xeon 6 with small cores)
extends: intel-alderlake-n
match: {vendor: GenuineIntel, family: 6, models: [0xaf]}
source: "github.com/intel/perfmon, SRF/events/sierraforest_core.json"
counters: 8
caches: {l1i: null, l1d: null, l2: null, llc: null}
events:
  MEM_LOAD_UOPS_RETIRED_MISC.L3_MISS: null
  MEM_LOAD_UOPS_RETIRED.L1_MISS: {event: 0xd1, umask: 0x40, precise: true, description: Loads that missed L1}
  MEM_LOAD_UOPS_RETIRED.L2_MISS: {event: 0xd1, umask: 0x80, precise: true, description: Loads that missed L2}
  MEM_LOAD_UOPS_L3_MISS_RETIRED.ALL: {event: 0xd3, umask: 0xff, precise: true, description: Loads that missed L3}
  MEM_LOAD_UOPS_L3_MISS_RETIRED.LOCAL_DRAM: {event: 0xd3, umask: 0x01, precise: true, description: Loads served by this socket's memory}
  OCR.DEMAND_DATA_RD.L3_MISS: {event: 0xb7, umask: 0x01, extra: 0x3fbfc00001, description: Demand reads that missed L3}
  OCR.DEMAND_RFO.L3_MISS: {event: 0xb7, umask: 0x01, extra: 0x3fbfc00002, description: Ownership requests that missed L3}
portable:
  llc.load_misses: {count: MEM_LOAD_UOPS_L3_MISS_RETIRED.ALL, class: R, meaning: retired loads that missed L3}
