cpu: intel-ivybridge
description: Ivy Bridge (third-generation Core, Xeon E3 v2)
extends: intel-sandybridge
match: {vendor: GenuineIntel, family: 6, models: [0x3a]}
source:
  - "events: github.com/intel/perfmon, IVB/events/ivybridge_core.json"
  - "caches: CPUID of a Core i7-3770K, from github.com/InstLatx64/InstLatx64"
  - "latencies of L3: Linux 6.12, tools/perf/pmu-events/arch/x86/ivybridge/ivb-metrics.json; of L2: 7-cpu.com/cpu/IvyBridge.html"
latencies: {l2: 12 cycles, llc: 29 cycles, llc_snoop_hit: 43 cycles, llc_snoop_hitm: 60 cycles, memory: null}
events:
  MEM_LOAD_UOPS_MISC_RETIRED.LLC_MISS: null
  OFFCORE_RESPONSE.DEMAND_RFO.LLC_MISS.DRAM: null
  MEM_LOAD_UOPS_RETIRED.L1_MISS: {event: 0xd1, umask: 0x08, counters: [0-3], precise: true, exclusive: true, description: Loads that missed L1}
  MEM_LOAD_UOPS_RETIRED.L2_MISS: {event: 0xd1, umask: 0x10, counters: [0-3], precise: true, exclusive: true, description: Loads that missed L2}
  MEM_LOAD_UOPS_RETIRED.LLC_MISS: {event: 0xd1, umask: 0x20, counters: [0-3], precise: true, exclusive: true, description: Loads that missed L3}
  MEM_LOAD_UOPS_LLC_MISS_RETIRED.LOCAL_DRAM: {event: 0xd3, umask: 0x01, counters: [0-3], exclusive: true, description: Loads served by memory}
portable:
  l1d.load_misses: {count: MEM_LOAD_UOPS_RETIRED.L1_MISS, class: R, meaning: retired loads that missed L1}
  l2.load_misses: {count: MEM_LOAD_UOPS_RETIRED.L2_MISS, class: R, meaning: retired loads that missed L2}
  llc.load_misses: {count: MEM_LOAD_UOPS_RETIRED.LLC_MISS, class: R, meaning: retired loads that missed L3}
  llc.store_misses: {unavailable: Intel lists no event for ownership requests that miss this L3}
errata:
  BJ122: null
  BV98: {events: [MEM_UOPS_RETIRED.*, MEM_LOAD_UOPS_*], smt: true, text: "with SMT on, these counts can leak between sibling threads unless the kernel keeps them apart"}
metrics:
  vtune.l2_hit_impact: latency.l2 * MEM_LOAD_UOPS_RETIRED.L2_HIT / CPU_CLK_UNHALTED.THREAD
  vtune.llc_hit_impact: >-
    (latency.llc * MEM_LOAD_UOPS_RETIRED.LLC_HIT + latency.llc_snoop_hit * MEM_LOAD_UOPS_LLC_HIT_RETIRED.XSNP_HIT
    + latency.llc_snoop_hitm * MEM_LOAD_UOPS_LLC_HIT_RETIRED.XSNP_HITM) / CPU_CLK_UNHALTED.THREAD
  vtune.llc_miss_impact: latency.memory * llc.load_misses / CPU_CLK_UNHALTED.THREAD
  vtune.l1_miss_cost: 6 * MEM_LOAD_UOPS_RETIRED.L1_MISS / CPU_CLK_UNHALTED.THREAD
