cpu: intel-lunarlake
description: Lunar Lake (Core Ultra 200V), on both kinds of core
extends: intel-arrowlake
match: {vendor: GenuineIntel, family: 6, models: [0xbd]}
source:
  - "events: github.com/intel/perfmon, LNL/events/lunarlake_lioncove_core.json and lunarlake_skymont_core.json"
  - "caches: CPUID of a Core Ultra 9 288V's big core, from github.com/InstLatx64/InstLatx64; l1d is what Intel calls L0"
  - "latencies: github.com/intel/perfmon, LNL/metrics/lunarlake_metrics_lioncove_core.json, which has Alder Lake's figures"
caches: {l2: {size: 2560K, ways: 10}, llc: {size: 12M, ways: 12}}
core_types:
  cpu_core:
    events:
      OCR.DEMAND_DATA_RD.L3_MISS: {event: 0x2a, umask: 0x01, extra: 0x9e7fa000001, counters: [0-3], description: Demand reads that missed L3}
      OCR.DEMAND_RFO.L3_MISS: {event: 0x2a, umask: 0x01, extra: 0x9e7fa000002, counters: [0-3], description: Ownership requests that missed L3}
  cpu_atom:
    events:
      MEM_LOAD_UOPS_MISC_RETIRED.LOCAL_DRAM: null
      MEM_LOAD_UOPS_L3_MISS_RETIRED.LOCAL_DRAM: {event: 0xd3, umask: 0x01, precise: true, description: Loads served by memory}
      OCR.DEMAND_DATA_RD.L3_MISS: {event: 0xb7, umask: 0x01, extra: 0x13fbfc00001, description: Demand reads that missed the last level}
      OCR.DEMAND_RFO.L3_MISS: {event: 0xb7, umask: 0x01, extra: 0x13fbfc00002, description: Ownership requests that missed the last level}
    portable:
      # The small cores have no L3. Their last level is the cache beside the memory controller.
      llc.load_misses: {count: MEM_LOAD_UOPS_L3_MISS_RETIRED.LOCAL_DRAM, class: R, meaning: retired loads served by memory}
      llc.store_misses: {count: OCR.DEMAND_RFO.L3_MISS, meaning: ownership requests that missed L3}
