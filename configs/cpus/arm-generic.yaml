cpu: arm-generic
description: Any Arm processor without a file of its own, on the architecture's common events
match: {implementer: 0x01-0xff}
source: github.com/ARM-software/data, pmu/common_armv9.json
counters: 6
# Most of these are optional, and one that a core lacks reads 0.
events:
  INST_RETIRED: {event: 0x08, description: Retired instructions}
  CPU_CYCLES: {event: 0x11, fixed: 0, description: Core cycles}
  BR_RETIRED: {event: 0x21, description: Retired branches}
  BR_MIS_PRED_RETIRED: {event: 0x22, description: Retired branches that were mispredicted}
  L1I_CACHE_REFILL: {event: 0x01, description: Lines brought into the instruction cache}
  L1D_CACHE: {event: 0x04, description: Reads and writes of L1}
  L1D_CACHE_RD: {event: 0x40, description: Reads of L1}
  L1D_CACHE_WR: {event: 0x41, description: Writes of L1}
  L1D_CACHE_REFILL: {event: 0x03, description: Lines brought into L1 for reads and writes}
  L1D_CACHE_LMISS_RD: {event: 0x39, description: Reads that waited for data from beyond L1}
  L2D_CACHE: {event: 0x16, description: Reads and writes of L2}
  L2D_CACHE_RD: {event: 0x50, description: Reads of L2}
  L2D_CACHE_REFILL: {event: 0x17, description: Lines brought into L2}
  L2D_CACHE_LMISS_RD: {event: 0x4009, description: Reads that waited for data from beyond L2}
  LL_CACHE_RD: {event: 0x36, description: Reads of the system cache}
  LL_CACHE_MISS_RD: {event: 0x37, description: Reads that missed the system cache}
# perf's name for it suggests the last level, but these are L1 refills.
aliases: {cache-references: L1D_CACHE, cache-misses: L1D_CACHE_REFILL}
portable:
  instructions: INST_RETIRED
  cycles: CPU_CYCLES
  branches: BR_RETIRED
  branch_misses: BR_MIS_PRED_RETIRED
  loads: {count: L1D_CACHE_RD, class: D, meaning: "reads of L1, speculative ones too"}
  stores: {count: L1D_CACHE_WR, meaning: writes of L1}
  l1d.load_misses: {count: L1D_CACHE_LMISS_RD, class: D, meaning: reads that waited for data from beyond L1}
  l2.load_misses: {count: L2D_CACHE_LMISS_RD, class: D, meaning: reads that waited for data from beyond L2}
  llc.load_misses: {count: LL_CACHE_MISS_RD, class: S, meaning: reads that missed the system cache}
  l1i.misses: {count: L1I_CACHE_REFILL, class: F, meaning: lines brought into the instruction cache}
  llc.references: &only_reads {unavailable: "the core sees only its reads of the system cache, which llc.load_misses counts"}
  llc.misses: *only_reads
  llc.store_misses: *only_reads
must_count: [L1D_CACHE, L1D_CACHE_REFILL, L2D_CACHE, L2D_CACHE_RD, L2D_CACHE_REFILL, LL_CACHE_RD]
# A level also sees code, page walks, prefetches and the reads that stores cause, so its misses can outnumber the load
# misses of the level above. Each level is therefore set against its own reads.
metrics:
  l2.miss_rate: {formula: l2.load_misses / L2D_CACHE_RD, description: misses per read that reached L2}
  llc.miss_rate: {formula: llc.load_misses / LL_CACHE_RD, description: misses per read that reached the last level}
  l2.hit_impact: latency.l2 * l1d.load_misses * (1 - l2.load_misses / L2D_CACHE_RD) / cycles
  llc.hit_impact: latency.llc * (LL_CACHE_RD - llc.load_misses) / cycles
