cpu: intel-pantherlake
description: Panther Lake and Wildcat Lake (Core Ultra 300, Core 300), on both kinds of core
extends: intel-lunarlake
match: {vendor: GenuineIntel, family: 6, models: [0xcc, 0xd5, 0xe5]}
source:
  - "events: github.com/intel/perfmon, PTL/events/pantherlake_cougarcove_core.json and pantherlake_darkmont_core.json"
  - "caches: CPUID of a Core Ultra 7 355's big core, from github.com/InstLatx64/InstLatx64; l1d is what Intel calls L0"
caches: {l2: {size: 3M, ways: 12}, llc: {size: 12M, ways: 12}}
latencies: {l2: null, llc: null, llc_snoop_hit: null, llc_snoop_hitm: null}
core_types:
  cpu_atom:
    events:
      MEM_UOPS_RETIRED.LOAD_LATENCY_GT_32: {event: 0xd0, umask: 0x05, extra: 32, precise: true, sampled_only: true, alone: true, description: Sampled loads slower than 32 cycles}
      MEM_LOAD_UOPS_L3_MISS_RETIRED.ALL: {event: 0xd3, umask: 0xff, precise: true, description: Loads that missed L3}
      L2_REQUEST.DEMAND_RFO: {event: 0x24, umask: 0xc2, description: Ownership requests to L2}
      L2_REQUEST.DEMAND_RFO_MISS: {event: 0x24, umask: 0x42, description: Ownership requests that missed L2}
    portable:
      llc.load_misses: {count: MEM_LOAD_UOPS_L3_MISS_RETIRED.ALL, class: R, meaning: retired loads that missed L3}
      l1d.store_misses: {count: L2_REQUEST.DEMAND_RFO, meaning: ownership requests from L1}
      l2.store_misses: {count: L2_REQUEST.DEMAND_RFO_MISS, meaning: ownership requests that missed L2}
# It needs the latencies of snoops.
metrics: {vtune.llc_hit_impact: null}
