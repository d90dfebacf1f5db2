cpu: intel-westmere-ep
description: Westmere-EP (Xeon 5600, six-core Core i7-900)
extends: intel-westmere-ex
match: {vendor: GenuineIntel, family: 6, models: [0x2c]}
source:
  - "events: github.com/intel/perfmon, WSM-EP-DP/events/WestmereEP-DP_core.json"
  - "caches: CPUID of a Core i7-990X, from github.com/InstLatx64/InstLatx64"
extra_registers: 2
caches: {llc: {size: 12M, ways: 16}}
events:
  OFFCORE_RESPONSE_0.DEMAND_DATA_RD.ANY_LLC_MISS: null
  OFFCORE_RESPONSE_0.DEMAND_RFO.ANY_LLC_MISS: null
  OFFCORE_RESPONSE.DEMAND_DATA_RD.ANY_LLC_MISS: {event: 0xb7, umask: 0x01, extra: 0xf801, description: Demand reads that missed L3}
  OFFCORE_RESPONSE.DEMAND_RFO.ANY_LLC_MISS: {event: 0xb7, umask: 0x01, extra: 0xf802, description: Ownership requests that missed L3}
portable:
  llc.store_misses: {count: OFFCORE_RESPONSE.DEMAND_RFO.ANY_LLC_MISS, meaning: ownership requests that missed L3}
