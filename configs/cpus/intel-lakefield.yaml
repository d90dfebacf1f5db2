cpu: intel-lakefield
description: Lakefield (Core i3-L13G4 and i5-L16G7)
extends: intel-generic
match: {vendor: GenuineIntel, family: 6, models: [0x8a]}
source:
  - "events: those with one code in both ICL/events/icelake_core.json and EHL/events/elkhartlake_core.json of github.com/intel/perfmon"
  - "caches: CPUID of a Core i5-L16G7's big core, from github.com/InstLatx64/InstLatx64"
# Linux shows both kinds of core as one PMU, so only events that they share can be counted.
counters: 4
caches: {l1i: {size: 32K, ways: 8}, l1d: {size: 48K, ways: 12}, l2: {size: 512K, ways: 8}, llc: {size: 4M, ways: 16}}
events:
  INST_RETIRED.ANY: {event: 0xc0, fixed: 0, precise: true, description: Retired instructions}
  BR_INST_RETIRED.ALL_BRANCHES: {event: 0xc4, precise: true, description: Retired branches}
  BR_MISP_RETIRED.ALL_BRANCHES: {event: 0xc5, precise: true, description: Retired branches that were mispredicted}
  MEM_UOPS_RETIRED.ALL_LOADS: {event: 0xd0, umask: 0x81, precise: true, description: Retired loads}
  MEM_UOPS_RETIRED.ALL_STORES: {event: 0xd0, umask: 0x82, precise: true, description: Retired stores}
  MEM_UOPS_RETIRED.DTLB_MISS_LOADS: {event: 0xd0, umask: 0x11, precise: true, description: Loads that missed the TLBs}
  MEM_LOAD_UOPS_RETIRED.L1_MISS: {event: 0xd1, umask: 0x08, precise: true, description: Loads that missed L1}
  MEM_LOAD_UOPS_RETIRED.L2_MISS: {event: 0xd1, umask: 0x10, precise: true, description: Loads that missed L2}
portable:
  loads: {count: MEM_UOPS_RETIRED.ALL_LOADS, class: R, meaning: retired loads}
  stores: {count: MEM_UOPS_RETIRED.ALL_STORES, meaning: retired stores}
  l1d.load_misses: {count: MEM_LOAD_UOPS_RETIRED.L1_MISS, class: R, meaning: retired loads that missed L1}
  l2.load_misses: {count: MEM_LOAD_UOPS_RETIRED.L2_MISS, class: R, meaning: retired loads that missed L2}
  dtlb.load_misses: {count: MEM_UOPS_RETIRED.DTLB_MISS_LOADS, class: R, meaning: retired loads that missed every TLB}
  llc.load_misses: &unshared {unavailable: "its two kinds of core share no code for it, and Linux shows them as one PMU"}
  l1i.misses: *unshared
  l1d.store_misses: *unshared
  l2.store_misses: *unshared
  llc.store_misses: *unshared
