cpu: intel-bartlettlake
description: Bartlett Lake with only big cores (Core 9 273PQE)
extends: intel-sapphirerapids
match: {vendor: GenuineIntel, family: 6, models: [0xd7]}
source:
  - "events: those of Raptor Lake's big core, which it has; Intel publishes no file for it"
  - "caches: CPUID of a Core 9 273PQE, from github.com/InstLatx64/InstLatx64"
# It has eight counters, but Linux 6.12 has no table for this model. That kernel neither keeps the load events on the
# first four nor sets an extra register.
counters: 4
counters_without_smt: 4
caches: {llc: {size: 36M, ways: 12}}
latencies: {l2: null, llc: null, llc_snoop_hit: null, llc_snoop_hitm: null, memory: null, remote_memory: null}
events:
  MEM_LOAD_L3_MISS_RETIRED.REMOTE_DRAM: null
  MEM_TRANS_RETIRED.LOAD_LATENCY_GT_32: null
  MEM_TRANS_RETIRED.LOAD_LATENCY_GT_128: null
  OCR.DEMAND_DATA_RD.L3_MISS: null
  OCR.DEMAND_RFO.L3_MISS: null
portable:
  llc.store_misses: {unavailable: Linux does not set this model's offcore-response register}
# It needs the latencies of snoops.
metrics: {vtune.llc_hit_impact: null}
