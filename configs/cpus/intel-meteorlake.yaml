cpu: intel-meteorlake
description: Meteor Lake and Arrow Lake-U (Core Ultra 100 and 200U), on both kinds of core
extends: intel-alderlake
match: {vendor: GenuineIntel, family: 6, models: [0xaa, 0xac, 0xb5]}
source:
  - "events: github.com/intel/perfmon, MTL/events/meteorlake_redwoodcove_core.json and meteorlake_crestmont_core.json"
  - "caches: CPUID of a Core Ultra 5 125H's big core, from github.com/InstLatx64/InstLatx64"
  - "latencies: github.com/intel/perfmon, MTL/metrics/meteorlake_metrics_redwoodcove_core.json, which has Alder Lake's figures"
caches: {l1i: {size: 64K, ways: 16}, l2: {size: 2M, ways: 16}, llc: {size: 18M, ways: 12}}
core_types:
  cpu_atom:
    counters: 8
    events:
      MEM_LOAD_UOPS_RETIRED.HITM: null
      MEM_LOAD_UOPS_RETIRED.DRAM_HIT: null
      MEM_LOAD_UOPS_RETIRED_MISC.L3_MISS: null
      MEM_LOAD_UOPS_RETIRED.L1_MISS: {event: 0xd1, umask: 0x40, precise: true, description: Loads that missed L1}
      MEM_LOAD_UOPS_RETIRED.L2_MISS: {event: 0xd1, umask: 0x80, precise: true, description: Loads that missed L2}
      MEM_LOAD_UOPS_MISC_RETIRED.LOCAL_DRAM: {event: 0xd4, umask: 0x02, precise: true, description: Loads served by memory}
      OCR.DEMAND_DATA_RD.L3_MISS: {event: 0xb7, umask: 0x01, extra: 0x3fbfc00001, description: Demand reads that missed L3}
      OCR.DEMAND_RFO.L3_MISS: {event: 0xb7, umask: 0x01, extra: 0x3fbfc00002, description: Ownership requests that missed L3}
    portable:
      llc.load_misses: {count: MEM_LOAD_UOPS_MISC_RETIRED.LOCAL_DRAM, class: R, meaning: retired loads served by memory}
