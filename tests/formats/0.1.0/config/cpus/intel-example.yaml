cpu: intel-example
description: One line for `list cpus`
source: Where the figures come from        # text or a list; also allowed beside each figure, event and metric
extends: intel-sandybridge
match: {vendor: GenuineIntel, family: 6, models: [0x2a, 0x30-0x3f], steppings: [0-4]}
counters: 4
counters_without_smt: 8
frequency: 3.1 GHz
caches: {l1d: {size: 32K, ways: 8}, llc: {size: 8M, ways: 16, line: 64}}
latencies: {l2: 12 cycles, memory: {value: 66.5 ns, source: the vendor's guide}}
constants: {snoop_cost: 43}
events:
  CPU_CLK_UNHALTED.THREAD: {event: 0x3c, fixed: 1}
  LOADS.L3_HIT: {event: 0xd1, umask: 0x04, counters: [0-3], precise: true, description: Loads that hit L3}
  LOADS.L3_MISS: {event: 0xd1, umask: 0x20, counters: [0-3]}
aliases: {cpu-clocks: CPU_CLK_UNHALTED.THREAD}
portable:
  cycles: CPU_CLK_UNHALTED.THREAD
  l2.load_misses: LOADS.L3_HIT + LOADS.L3_MISS
  llc.load_misses: {count: LOADS.L3_MISS, class: R, meaning: retired loads that missed L3}
  llc.store_misses: {unavailable: no event tells stores from prefetches}
errata:
  XY123: {events: [LOADS.*], smt: true, text: counts may leak to the sibling thread}
metrics:
  llc.miss_impact: {formula: latency.memory * llc.load_misses / cycles}
sets:
  l3: {description: Loads by outcome, events: [LOADS.L3_HIT, LOADS.L3_MISS]}
