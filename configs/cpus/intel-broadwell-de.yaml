cpu: intel-broadwell-de
description: Broadwell-DE (Xeon D-1500)
extends: intel-broadwell-ep
match: {vendor: GenuineIntel, family: 6, models: [0x56]}
source:
  - "events: github.com/intel/perfmon, BDW-DE/events/broadwellde_core.json"
  - "caches: CPUID of a Xeon D-1540, from github.com/InstLatx64/InstLatx64"
  - "latencies: Linux 6.12, tools/perf/pmu-events/arch/x86/broadwellde/bdwde-metrics.json"
caches: {llc: {size: 12M, ways: 12}}
latencies: {llc: 29 cycles, llc_snoop_hit: 43 cycles, llc_snoop_hitm: 60 cycles, memory: null, remote_memory: null}
events:
  OFFCORE_RESPONSE.DEMAND_RFO.LLC_MISS.ANY_RESPONSE: null
portable:
  llc.store_misses: {unavailable: Intel lists no event for ownership requests that miss this L3}
