cpu: arm-ampereone
description: AmpereOne, first version
extends: arm-generic
match: {implementer: 0xc0, parts: [0xac3]}
source: Linux 6.12, tools/perf/pmu-events/arch/arm64/ampere/ampereone/
events:
  LL_CACHE_RD: null
  LL_CACHE_MISS_RD: null
  L1D_CACHE_REFILL_RD: {event: 0x42, description: Lines brought into L1 for reads}
  L2D_CACHE_REFILL_RD: {event: 0x52, description: Lines brought into L2 for reads}
  L2D_CACHE_REFILL_WR: {event: 0x53, description: Lines brought into L2 for writes}
portable:
  l1d.load_misses: {count: L1D_CACHE_REFILL_RD, class: F, meaning: lines brought into L1 for loads}
  l2.load_misses: {count: L2D_CACHE_REFILL_RD, class: F, meaning: lines brought into L2 for reads}
  l2.store_misses: {count: L2D_CACHE_REFILL_WR, class: F, meaning: lines brought into L2 for writes}
  l1d.store_misses: {unavailable: the core has no event for refills of L1 that stores cause}
  dtlb.load_misses: {unavailable: the core has no event for loads that miss every TLB}
  llc.load_misses: &unseen {unavailable: "the core has no event for the system cache; l2.load_misses counts the reads that reach it"}
  llc.store_misses: *unseen
  llc.references: *unseen
  llc.misses: *unseen
metrics: {llc.miss_rate: null, llc.hit_impact: null}
