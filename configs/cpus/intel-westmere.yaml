cpu: intel-westmere
description: Westmere (two-core first-generation Core i3, i5 and i7)
extends: intel-westmere-ep
match: {vendor: GenuineIntel, family: 6, models: [0x25]}
source:
  - "events: github.com/intel/perfmon, WSM-EP-SP/events/WestmereEP-SP_core.json"
  - "caches: CPUID of a Core i5-650, from github.com/InstLatx64/InstLatx64"
caches: {llc: {size: 4M, ways: 16}}
