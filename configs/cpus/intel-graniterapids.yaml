cpu: intel-graniterapids
description: Granite Rapids and Granite Rapids-D (Xeon 6 with big cores)
extends: intel-sapphirerapids
match: {vendor: GenuineIntel, family: 6, models: [0xad, 0xae]}
source:
  - "events: github.com/intel/perfmon, GNR/events/graniterapids_core.json"
  - "caches: CPUID of a Xeon 658X, from github.com/InstLatx64/InstLatx64"
  - "latencies: github.com/intel/perfmon, GNR/metrics/graniterapids_metrics.json, which has Sapphire Rapids' figures for the caches"
caches: {l1i: {size: 64K, ways: 16}, llc: {size: 144M, ways: 16}}
latencies: {memory: null, remote_memory: null}
