cpu: intel-haswell-ep
description: Haswell-EP and -EX (Xeon E5 v3 and E7 v3, Core i7-5900)
extends: intel-haswell
match: {vendor: GenuineIntel, family: 6, models: [0x3f]}
source:
  - "events, errata: github.com/intel/perfmon, HSX/events/haswellx_core.json"
  - "caches: CPUID of a Xeon E5-2699 v3, from github.com/InstLatx64/InstLatx64"
  - "latencies: github.com/intel/perfmon, HSX/metrics/haswellx_metrics.json"
caches: {llc: {size: 45M, ways: 20}}
latencies: {l2: null, llc: 41 cycles, llc_snoop_hit: 43 cycles, llc_snoop_hitm: 60 cycles, memory: 200 cycles, remote_memory: 310 cycles}
events:
  OFFCORE_RESPONSE.DEMAND_DATA_RD.L3_MISS.ANY_RESPONSE: null
  OFFCORE_RESPONSE.DEMAND_RFO.L3_MISS.ANY_RESPONSE: null
  MEM_LOAD_UOPS_L3_MISS_RETIRED.REMOTE_DRAM: {event: 0xd3, umask: 0x04, counters: [0-3], precise: true, exclusive: true, description: Loads served by another socket's memory}
  OFFCORE_RESPONSE.DEMAND_DATA_RD.LLC_MISS.ANY_RESPONSE: {event: 0xb7, umask: 0x01, extra: 0x3fbfc00001, counters: [0-3], description: Demand reads that missed L3}
  OFFCORE_RESPONSE.DEMAND_RFO.LLC_MISS.ANY_RESPONSE: {event: 0xb7, umask: 0x01, extra: 0x3fbfc00002, counters: [0-3], description: Ownership requests that missed L3}
portable:
  llc.store_misses: {count: OFFCORE_RESPONSE.DEMAND_RFO.LLC_MISS.ANY_RESPONSE, meaning: ownership requests that missed L3}
