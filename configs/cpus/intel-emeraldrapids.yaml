cpu: intel-emeraldrapids
description: Emerald Rapids (fifth-generation Xeon Scalable)
extends: intel-sapphirerapids
match: {vendor: GenuineIntel, family: 6, models: [0xcf]}
source:
  - "events: github.com/intel/perfmon, EMR/events/emeraldrapids_core.json"
  - "caches: CPUID of a Xeon Gold 5520+, from github.com/InstLatx64/InstLatx64"
  - "latencies: github.com/intel/perfmon, EMR/metrics/emeraldrapids_metrics.json, which has Sapphire Rapids' figures"
caches: {llc: {size: 53760K, ways: 15}}
