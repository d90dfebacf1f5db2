# Written by `countersign import`. The names, descriptions and formulas keep their source's licence.
cpu: imported
match: {vendor: GenuineIntel, family: 0x06, models: [0xf1]}
description: "Imported from intel-made_core"
source: "made_core.json; made_metrics.json"
counters: 4
portable:
  cycles: CPU_CLK_UNHALTED.THREAD
  instructions: INST_RETIRED.ANY
  llc.load_misses: {count: MEM_LOAD_RETIRED.L3_MISS, class: R, meaning: "retired loads that missed L3"}
aliases:
  CPU_CLK_UNHALTED.CORE: CPU_CLK_UNHALTED.THREAD
  CPU_CLK_UNHALTED.THREAD_P: CPU_CLK_UNHALTED.THREAD
  INST_RETIRED.ANY_P: INST_RETIRED.ANY
events:
  CPU_CLK_UNHALTED.THREAD: {event: 0x3c, fixed: 1}
  INST_RETIRED.ANY: {event: 0xc0, fixed: 0}
  MEM_LOAD_RETIRED.L3_MISS: {event: 0xd1, umask: 0x20, counters: [0, 1], precise: true}
  STALLS.ANY: {event: 0xa3, umask: 0x04, cmask: 4, description: "Cycles in which nothing ran"}
  UNC_M.RD: {unavailable: "an uncore event, which counts a whole socket"}
metrics:
  Bytes_Read: {formula: "64*UNC_M.RD"}
  Stalled: {formula: "100*STALLS.ANY/CPU_CLK_UNHALTED.THREAD", unit: "%", threshold: "Stalled > 10", advice: "past Intel's threshold"}
sets:
  Stalls: {description: "One of Intel's metric groups", metrics: [Stalled]}
