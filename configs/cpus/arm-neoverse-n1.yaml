cpu: arm-neoverse-n1
description: Neoverse N1 (Graviton2, Ampere Altra)
extends: arm-generic
match: {implementer: 0x41, parts: [0xd0c]}
source:
  - "events: Linux 6.12, tools/perf/pmu-events/arch/arm64/arm/neoverse-n1/"
  - "caches, latencies: one Graviton2, in github.com/ArmDeveloperEcosystem/arm-learning-paths, memory-subsystem/"
caches: {l1i: {size: 64K, ways: 4}, l1d: {size: 64K, ways: 4}, l2: {size: 1M, ways: 8}, llc: {size: 32M, ways: 16}}
latencies: {l2: 5.4 ns, llc: 28.8 ns, memory: 95 ns}
events:
  L1D_CACHE_LMISS_RD: null
  L2D_CACHE_LMISS_RD: null
  L1D_CACHE_REFILL_RD: {event: 0x42, description: Lines brought into L1 for reads}
  L1D_CACHE_REFILL_WR: {event: 0x43, description: Lines brought into L1 for writes}
  L2D_CACHE_REFILL_RD: {event: 0x52, description: Lines brought into L2 for reads}
  L2D_CACHE_REFILL_WR: {event: 0x53, description: Lines brought into L2 for writes}
  L3D_CACHE: {event: 0x2b, description: "Accesses of the cluster's L3, where there is one"}
  L3D_CACHE_REFILL: {event: 0x2a, description: Lines brought into the cluster's L3}
  REMOTE_ACCESS: {event: 0x31, description: Accesses of another chip}
  L2D_TLB_REFILL_RD: {event: 0x5c, description: Reads that missed the TLBs}
portable:
  l1d.load_misses: {count: L1D_CACHE_REFILL_RD, class: F, meaning: lines brought into L1 for loads}
  l1d.store_misses: {count: L1D_CACHE_REFILL_WR, class: F, meaning: lines brought into L1 for stores}
  l2.load_misses: {count: L2D_CACHE_REFILL_RD, class: F, meaning: "lines brought into L2 for reads, code and page walks too"}
  l2.store_misses: {count: L2D_CACHE_REFILL_WR, class: F, meaning: lines brought into L2 for writes}
  dtlb.load_misses: {count: L2D_TLB_REFILL_RD, class: D, meaning: reads that missed every TLB}
errata:
  EXTLLC: {events: [LL_CACHE_*], text: the system cache's events mean that only if firmware has set CPUECTLR.EXTLLC}
