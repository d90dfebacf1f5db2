cpu: intel-cannonlake
description: Cannon Lake (Core i3-8121U)
extends: intel-skylake
match: {vendor: GenuineIntel, family: 6, models: [0x66]}
source:
  - "events: Skylake's, whose core it has; Intel publishes no file for it"
  - "caches: CPUID of a Core i3-8121U, from github.com/InstLatx64/InstLatx64"
# Linux has no table for this model. It neither keeps the load events on the first four counters nor sets an extra register.
counters_without_smt: 4
caches: {llc: {size: 4M, ways: 16}}
latencies: {l2: null, llc: null, llc_snoop_hit: null, llc_snoop_hitm: null}
events:
  MEM_TRANS_RETIRED.LOAD_LATENCY_GT_32: null
  MEM_TRANS_RETIRED.LOAD_LATENCY_GT_128: null
  OFFCORE_RESPONSE.DEMAND_DATA_RD.L3_MISS.ANY_SNOOP: null
  OFFCORE_RESPONSE.DEMAND_RFO.L3_MISS.ANY_SNOOP: null
portable:
  llc.store_misses: {unavailable: Linux does not set this model's offcore-response register}
# It needs the latencies of snoops.
metrics: {vtune.llc_hit_impact: null}
