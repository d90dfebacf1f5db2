cpu: intel-arrowlake-h
description: Arrow Lake-H (Core Ultra 200H), on all three kinds of core
extends: intel-arrowlake
match: {vendor: GenuineIntel, family: 6, models: [0xc5]}
source:
  - "events: github.com/intel/perfmon, ARL/events/arrowlake_crestmont_core.json for the low-power cores"
  - "caches: CPUID of a Core Ultra 9 285H's big core, from github.com/InstLatx64/InstLatx64"
core_types:
  # A core type that the extended file lacks inherits nothing.
  cpu_lowpower:
    counters: 8
    events:
      INST_RETIRED.ANY: {event: 0xc0, fixed: 0, precise: true, description: Retired instructions}
      BR_INST_RETIRED.ALL_BRANCHES: {event: 0xc4, precise: true, description: Retired branches}
      BR_MISP_RETIRED.ALL_BRANCHES: {event: 0xc5, precise: true, description: Retired branches that were mispredicted}
      CPU_CLK_UNHALTED.THREAD: {event: 0x3c, fixed: 1, description: Core cycles while the thread runs}
      CPU_CLK_UNHALTED.REF_TSC: {event: 0, umask: 0x03, fixed: 2, description: Time-stamp ticks while the thread runs}
      LONGEST_LAT_CACHE.REFERENCE: {event: 0x2e, umask: 0x4f, description: Requests from this thread to the last level}
      LONGEST_LAT_CACHE.MISS: {event: 0x2e, umask: 0x41, description: Requests from this thread that missed the last level}
      MEM_UOPS_RETIRED.ALL_LOADS: {event: 0xd0, umask: 0x81, precise: true, description: Retired loads}
      MEM_UOPS_RETIRED.ALL_STORES: {event: 0xd0, umask: 0x82, precise: true, description: Retired stores}
      MEM_UOPS_RETIRED.STLB_MISS_LOADS: {event: 0xd0, umask: 0x11, precise: true, description: Loads that missed the TLBs}
      MEM_UOPS_RETIRED.LOAD_LATENCY_GT_32: {event: 0xd0, umask: 0x05, extra: 32, counters: [0, 1], precise: true, sampled_only: true, alone: true, description: Sampled loads slower than 32 cycles}
      MEM_LOAD_UOPS_RETIRED.L1_MISS: {event: 0xd1, umask: 0x40, precise: true, description: Loads that missed L1}
      MEM_LOAD_UOPS_RETIRED.L2_MISS: {event: 0xd1, umask: 0x80, precise: true, description: Loads that missed L2}
      MEM_LOAD_UOPS_MISC_RETIRED.LOCAL_DRAM: {event: 0xd4, umask: 0x02, precise: true, description: Loads served by memory}
      ICACHE.MISSES: {event: 0x80, umask: 0x02, description: Instruction fetches that missed L1}
    aliases:
      INST_RETIRED.ANY_P: INST_RETIRED.ANY
      CPU_CLK_UNHALTED.CORE: CPU_CLK_UNHALTED.THREAD
      CPU_CLK_UNHALTED.THREAD_P: CPU_CLK_UNHALTED.THREAD
      L3_LAT_CACHE.REFERENCE: LONGEST_LAT_CACHE.REFERENCE
      L3_LAT_CACHE.MISS: LONGEST_LAT_CACHE.MISS
      cache-references: LONGEST_LAT_CACHE.REFERENCE
      cache-misses: LONGEST_LAT_CACHE.MISS
      ref-cycles: CPU_CLK_UNHALTED.REF_TSC
    portable:
      instructions: INST_RETIRED.ANY
      cycles: CPU_CLK_UNHALTED.THREAD
      branches: BR_INST_RETIRED.ALL_BRANCHES
      branch_misses: BR_MISP_RETIRED.ALL_BRANCHES
      llc.references: {count: LONGEST_LAT_CACHE.REFERENCE, class: A, meaning: all of this thread's requests to L3}
      llc.misses: {count: LONGEST_LAT_CACHE.MISS, class: A, meaning: all of this thread's requests that missed L3}
      loads: {count: MEM_UOPS_RETIRED.ALL_LOADS, class: R, meaning: retired loads}
      stores: {count: MEM_UOPS_RETIRED.ALL_STORES, meaning: retired stores}
      l1d.load_misses: {count: MEM_LOAD_UOPS_RETIRED.L1_MISS, class: R, meaning: retired loads that missed L1}
      l2.load_misses: {count: MEM_LOAD_UOPS_RETIRED.L2_MISS, class: R, meaning: retired loads that missed L2}
      llc.load_misses: {count: MEM_LOAD_UOPS_MISC_RETIRED.LOCAL_DRAM, class: R, meaning: retired loads served by memory}
      l1i.misses: {count: ICACHE.MISSES, meaning: instruction fetches that missed L1}
      dtlb.load_misses: {count: MEM_UOPS_RETIRED.STLB_MISS_LOADS, class: R, meaning: retired loads that missed every TLB}
      l1d.store_misses: &no_stores {unavailable: the low-power cores have no event for stores that miss}
      l2.store_misses: *no_stores
      llc.store_misses: *no_stores
