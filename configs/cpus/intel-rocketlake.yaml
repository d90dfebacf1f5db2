cpu: intel-rocketlake
description: Rocket Lake (eleventh-generation Core for desktops, Xeon E-2300)
extends: intel-icelake
match: {vendor: GenuineIntel, family: 6, models: [0xa7]}
source:
  - "events: github.com/intel/perfmon, RKL/events/rocketlake_core.json"
  - "caches: CPUID of a Core i9-11900K, from github.com/InstLatx64/InstLatx64"
  - "latencies: github.com/intel/perfmon, RKL/metrics/rocketlake_metrics.json, which has Ice Lake's figures"
caches: {llc: {size: 16M, ways: 16}}
