cpu: intel-alderlake-n
description: Alder Lake-N and Twin Lake (N100, Core i3-N305), which have only small cores
extends: intel-generic
match: {vendor: GenuineIntel, family: 6, models: [0xbe]}
source:
  - "events: github.com/intel/perfmon, ADL/events/alderlake_gracemont_core.json"
  - "caches: CPUID of an N95, from github.com/InstLatx64/InstLatx64; four cores share L2"
counters: 6
caches: {l1i: {size: 64K, ways: 8}, l1d: {size: 32K, ways: 8}, l2: {size: 2M, ways: 16}, llc: {size: 6M, ways: 12}}
events:
  INST_RETIRED.ANY: {event: 0xc0, fixed: 0, precise: true, description: Retired instructions}
  BR_INST_RETIRED.ALL_BRANCHES: {event: 0xc4, precise: true, description: Retired branches}
  BR_MISP_RETIRED.ALL_BRANCHES: {event: 0xc5, precise: true, description: Retired branches that were mispredicted}
  MEM_UOPS_RETIRED.ALL_LOADS: {event: 0xd0, umask: 0x81, precise: true, description: Retired loads}
  MEM_UOPS_RETIRED.ALL_STORES: {event: 0xd0, umask: 0x82, precise: true, description: Retired stores}
  MEM_UOPS_RETIRED.STLB_MISS_LOADS: {event: 0xd0, umask: 0x11, precise: true, description: Loads that missed the TLBs}
  MEM_UOPS_RETIRED.LOAD_LATENCY_GT_32: {event: 0xd0, umask: 0x05, extra: 32, counters: [0, 1], precise: true, sampled_only: true, alone: true, description: Sampled loads slower than 32 cycles}
  MEM_LOAD_UOPS_RETIRED.L1_MISS: {event: 0xd1, umask: 0x08, precise: true, description: Loads that missed L1}
  MEM_LOAD_UOPS_RETIRED.L2_MISS: {event: 0xd1, umask: 0x10, precise: true, description: Loads that missed L2}
  MEM_LOAD_UOPS_RETIRED_MISC.L3_MISS: {event: 0xd2, umask: 0x20, precise: true, description: Loads that missed L3}
  ICACHE.MISSES: {event: 0x80, umask: 0x02, description: Instruction fetches that missed L1}
  OCR.DEMAND_DATA_RD.L3_MISS: {event: 0xb7, umask: 0x01, extra: 0x3f84400001, description: Demand reads that missed L3}
  OCR.DEMAND_RFO.L3_MISS: {event: 0xb7, umask: 0x01, extra: 0x3f84400002, description: Ownership requests that missed L3}
aliases: {CPU_CLK_UNHALTED.CORE: CPU_CLK_UNHALTED.THREAD}
portable:
  loads: {count: MEM_UOPS_RETIRED.ALL_LOADS, class: R, meaning: retired loads}
  stores: {count: MEM_UOPS_RETIRED.ALL_STORES, meaning: retired stores}
  l1d.load_misses: {count: MEM_LOAD_UOPS_RETIRED.L1_MISS, class: R, meaning: retired loads that missed L1}
  l2.load_misses: {count: MEM_LOAD_UOPS_RETIRED.L2_MISS, class: R, meaning: retired loads that missed L2}
  llc.load_misses: {count: MEM_LOAD_UOPS_RETIRED_MISC.L3_MISS, class: R, meaning: retired loads that missed L3}
  l1d.store_misses: {unavailable: its cores have no event for stores that miss L1}
  l2.store_misses: {unavailable: its cores have no event for stores that miss L2}
  llc.store_misses: {count: OCR.DEMAND_RFO.L3_MISS, meaning: ownership requests that missed L3}
  l1i.misses: {count: ICACHE.MISSES, meaning: instruction fetches that missed L1}
  dtlb.load_misses: {count: MEM_UOPS_RETIRED.STLB_MISS_LOADS, class: R, meaning: retired loads that missed every TLB}
