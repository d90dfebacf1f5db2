cpu: arm-neoverse-v3
description: Neoverse V3 and V3AE
extends: arm-neoverse-v1
match: {implementer: 0x41, parts: [0xd83, 0xd84]}
source:
  - "events: github.com/ARM-software/data, pmu/neoverse-v3.json and neoverse-v3ae.json"
  - "slots: github.com/torvalds/linux, tools/perf/pmu-events/arch/arm64/arm/neoverse-v3/metrics.json"
constants: {slots: 10}
events:
  L3D_CACHE: null
  L3D_CACHE_REFILL: null
