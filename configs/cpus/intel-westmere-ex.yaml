cpu: intel-westmere-ex
description: Westmere-EX (Xeon E7)
extends: intel-nehalem-ex
match: {vendor: GenuineIntel, family: 6, models: [0x2f]}
source:
  - "events: github.com/intel/perfmon, WSM-EX/events/WestmereEX_core.json"
  - "caches: CPUID of a Xeon E7-4870, from github.com/InstLatx64/InstLatx64"
caches: {llc: {size: 30M, ways: 24}}
events:
  BR_MISP_RETIRED.ALL_BRANCHES: {event: 0xc5, umask: 0x04, precise: true, description: Retired branches that were mispredicted}
portable:
  branch_misses: BR_MISP_RETIRED.ALL_BRANCHES
