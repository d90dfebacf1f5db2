cpu: intel-ivybridge-ep
description: Ivy Bridge-EP and -EX (Xeon E5 v2 and E7 v2, Core i7-4900)
extends: intel-ivybridge
match: {vendor: GenuineIntel, family: 6, models: [0x3e]}
source:
  - "events: github.com/intel/perfmon, IVT/events/ivytown_core.json"
  - "caches: CPUID of a Xeon E5-2697 v2, from github.com/InstLatx64/InstLatx64"
  - "latencies: Linux 6.12, tools/perf/pmu-events/arch/x86/ivytown/ivt-metrics.json"
caches: {llc: {size: 30M, ways: 20}}
latencies: {l2: null, llc: 41 cycles, llc_snoop_hit: 43 cycles, llc_snoop_hitm: 60 cycles, memory: 200 cycles, remote_memory: 310 cycles}
events:
  OFFCORE_RESPONSE.DEMAND_DATA_RD.LLC_MISS.DRAM: null
  MEM_LOAD_UOPS_LLC_MISS_RETIRED.LOCAL_DRAM: {event: 0xd3, umask: 0x03, counters: [0-3], exclusive: true, description: Loads served by this socket's memory}
  MEM_LOAD_UOPS_LLC_MISS_RETIRED.REMOTE_DRAM: {event: 0xd3, umask: 0x0c, counters: [0-3], exclusive: true, description: Loads served by another socket's memory}
  OFFCORE_RESPONSE.DEMAND_DATA_RD.LLC_MISS.ANY_RESPONSE: {event: 0xb7, umask: 0x01, extra: 0x3fffc20001, counters: [0-3], description: Demand reads that missed L3}
