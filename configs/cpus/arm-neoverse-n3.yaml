cpu: arm-neoverse-n3
description: Neoverse N3
extends: arm-generic
match: {implementer: 0x41, parts: [0xd8e]}
source:
  - "events: github.com/ARM-software/data, pmu/neoverse-n3.json"
  - "slots: github.com/torvalds/linux, tools/perf/pmu-events/arch/arm64/arm/neoverse-n3/metrics.json"
constants: {slots: 5}
events:
  L2D_CACHE_REFILL_RD: {event: 0x52, description: Lines brought into L2 for reads}
  L2D_CACHE_REFILL_WR: {event: 0x53, description: Lines brought into L2 for writes}
  LL_CACHE: {event: 0x32, description: Reads and writes of the system cache}
  LL_CACHE_MISS: {event: 0x33, description: Reads and writes that missed the system cache}
  REMOTE_ACCESS: {event: 0x31, description: Accesses of another chip}
  STALL_BACKEND_MEM: {event: 0x4005, description: Cycles stalled on a load that missed L2}
portable:
  l2.load_misses: {count: L2D_CACHE_REFILL_RD, class: F, meaning: lines brought into L2 for reads}
  l2.store_misses: {count: L2D_CACHE_REFILL_WR, class: F, meaning: lines brought into L2 for writes}
  llc.references: {count: LL_CACHE, class: A, meaning: this core's reads and writes of the system cache}
  llc.misses: {count: LL_CACHE_MISS, class: A, meaning: this core's reads and writes that missed the system cache}
  l1d.store_misses: {unavailable: the core has no event for refills of L1 that stores cause}
  llc.store_misses: {unavailable: the core has no event for stores that miss the system cache}
  dtlb.load_misses: {unavailable: the core's TLB events do not tell loads from stores}
