cpu: arm-ampereone-x
description: AmpereOne, later versions
extends: arm-ampereone
match: {implementer: 0xc0, parts: [0xac4, 0xac5, 0xac7]}
source:
  - "events: Linux 6.12, tools/perf/pmu-events/arch/arm64/ampere/ampereonex/, which is for part AC4; Linux has none for the others"
  - "parts: LLVM's host detection"
events:
  L1D_CACHE_REFILL_WR: {event: 0x43, description: Lines brought into L1 for writes}
  L2D_TLB_REFILL_RD: {event: 0x5c, description: Reads that missed the TLBs}
portable:
  l1d.store_misses: {count: L1D_CACHE_REFILL_WR, class: F, meaning: lines brought into L1 for stores}
  dtlb.load_misses: {count: L2D_TLB_REFILL_RD, class: D, meaning: reads that missed every TLB}
