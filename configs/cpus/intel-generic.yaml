cpu: intel-generic
description: Any Intel processor without a file of its own, on the architectural events
match: {vendor: GenuineIntel}
source: github.com/intel/perfmon, */events/*_core.json; Linux 6.12, arch/x86/events/intel/core.c for the fixed counters
events:
  INST_RETIRED.ANY: {event: 0xc0, fixed: 0, description: Retired instructions}
  CPU_CLK_UNHALTED.THREAD: {event: 0x3c, fixed: 1, description: Core cycles while the thread runs}
  CPU_CLK_UNHALTED.REF_TSC: {event: 0, umask: 0x03, fixed: 2, description: Time-stamp ticks while the thread runs}
  BR_INST_RETIRED.ALL_BRANCHES: {event: 0xc4, description: Retired branches}
  BR_MISP_RETIRED.ALL_BRANCHES: {event: 0xc5, description: Retired branches that were mispredicted}
  LONGEST_LAT_CACHE.REFERENCE: {event: 0x2e, umask: 0x4f, description: Requests from this thread to L3}
  LONGEST_LAT_CACHE.MISS: {event: 0x2e, umask: 0x41, description: Requests from this thread that missed L3}
aliases:
  INST_RETIRED.ANY_P: INST_RETIRED.ANY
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
# For the files that extend this one. Some small cores have no L3, so the list leaves out their name for its hits.
must_count:
  [CPU_CLK_UNHALTED.REF_TSC, L1D.REPLACEMENT, L2_RQSTS.ALL_DEMAND_DATA_RD, L2_RQSTS.DEMAND_DATA_RD_MISS,
   MEM_LOAD_RETIRED.L1_HIT, MEM_LOAD_RETIRED.L1D_HIT, MEM_LOAD_RETIRED.L2_HIT, MEM_LOAD_RETIRED.L3_HIT,
   MEM_LOAD_RETIRED.LLC_UNSHARED_HIT, MEM_LOAD_UOPS_RETIRED.L1_HIT, MEM_LOAD_UOPS_RETIRED.L2_HIT,
   MEM_LOAD_UOPS_RETIRED.LLC_HIT, OCR.DEMAND_DATA_RD.L3_MISS, OFFCORE_RESPONSE.DEMAND_DATA_RD.L3_MISS.*]
