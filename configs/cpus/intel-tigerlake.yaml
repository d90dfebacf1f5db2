cpu: intel-tigerlake
description: Tiger Lake (eleventh-generation Core for laptops)
extends: intel-icelake-sp
match: {vendor: GenuineIntel, family: 6, models: [0x8c, 0x8d]}
source:
  - "events: github.com/intel/perfmon, TGL/events/tigerlake_core.json"
  - "caches: CPUID of a Core i5-1135G7, from github.com/InstLatx64/InstLatx64"
  - "latencies: github.com/intel/perfmon, TGL/metrics/tigerlake_metrics.json"
caches: {llc: {size: 8M, ways: 8}}
latencies: {l2: 5 ns, llc: 22.5 ns, llc_snoop_hit: 53 ns, llc_snoop_hitm: 54 ns, memory: null, remote_memory: null}
events:
  MEM_LOAD_L3_MISS_RETIRED.LOCAL_DRAM: null
  MEM_LOAD_L3_MISS_RETIRED.REMOTE_DRAM: null
  OCR.DEMAND_DATA_RD.L3_MISS: null
  OCR.DEMAND_RFO.L3_MISS: null
portable:
  llc.store_misses: {unavailable: Intel lists no event for ownership requests that miss this L3}
