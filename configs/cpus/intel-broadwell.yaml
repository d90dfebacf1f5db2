cpu: intel-broadwell
description: Broadwell (fifth-generation Core, Xeon E3 v4)
extends: intel-broadwell-ep
match: {vendor: GenuineIntel, family: 6, models: [0x3d, 0x47]}
source:
  - "events: github.com/intel/perfmon, BDW/events/broadwell_core.json"
  - "caches: CPUID of a Core M-5Y70, from github.com/InstLatx64/InstLatx64"
  - "latencies: github.com/intel/perfmon, BDW/metrics/broadwell_metrics.json"
caches: {llc: {size: 4M, ways: 16}}
latencies: {llc: 29 cycles, llc_snoop_hit: 43 cycles, llc_snoop_hitm: 60 cycles, memory: null, remote_memory: null}
events:
  MEM_LOAD_UOPS_L3_MISS_RETIRED.REMOTE_DRAM: null
  OFFCORE_RESPONSE.DEMAND_RFO.LLC_MISS.ANY_RESPONSE: null
  OFFCORE_RESPONSE.DEMAND_RFO.L3_MISS_LOCAL_DRAM.ANY_SNOOP: {event: 0xb7, umask: 0x01, extra: 0x3f84000002, counters: [0-3], description: Ownership requests served by memory}
portable:
  llc.store_misses: {count: OFFCORE_RESPONSE.DEMAND_RFO.L3_MISS_LOCAL_DRAM.ANY_SNOOP, meaning: ownership requests served by memory}
