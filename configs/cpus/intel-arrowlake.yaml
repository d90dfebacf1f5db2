cpu: intel-arrowlake
description: Arrow Lake-S and -HX (Core Ultra 200S and 200HX), on both kinds of core
extends: intel-meteorlake
match: {vendor: GenuineIntel, family: 6, models: [0xc6]}
source:
  - "events: github.com/intel/perfmon, ARL/events/arrowlake_lioncove_core.json and arrowlake_skymont_core.json"
  - "counters of OCR events: Linux 6.12, arch/x86/events/intel/core.c, which allows fewer than Intel's file"
  - "caches: CPUID of a Core Ultra 5 245K's big core, from github.com/InstLatx64/InstLatx64; l1d is what Intel calls L0"
  - "latencies: github.com/intel/perfmon, ARL/metrics/arrowlake_metrics_lioncove_core.json, which has Alder Lake's figures"
caches: {l2: {size: 3M, ways: 12}, llc: {size: 24M, ways: 12}}
core_types:
  cpu_core:
    counters: 10
    events:
      L2_RQSTS.ALL_RFO: null
      MEM_LOAD_RETIRED.L1_HIT: {event: 0xd1, umask: 0x101, counters: [0-3], precise: true, description: Loads served by L0 or L1}
      MEM_LOAD_L3_HIT_RETIRED.XSNP_FWD: {event: 0xd2, umask: 0x10, counters: [0-3], precise: true, description: L3 hits that another core forwarded unchanged}
      MEM_LOAD_L3_HIT_RETIRED.XSNP_HITM: {event: 0xd2, umask: 0x04, counters: [0-3], precise: true, description: L3 hits that another core had changed}
      MEM_TRANS_RETIRED.LOAD_LATENCY_GT_32: {event: 0xcd, umask: 0x01, extra: 32, counters: [2-9], precise: true, sampled_only: true, alone: true, description: Sampled loads slower than 32 cycles}
      L2_RQSTS.ALL_DEMAND_DATA_RD: {event: 0x24, umask: 0xe1, description: Read requests from L1 to L2}
      L2_RQSTS.ALL_CODE_RD: {event: 0x24, umask: 0xe4, description: Code requests from L1 to L2}
      L2_RQSTS.RFO_HIT: {event: 0x24, umask: 0x42, description: Ownership requests that hit L2}
      L2_RQSTS.RFO_MISS: {event: 0x24, umask: 0x22, description: Ownership requests that missed L2}
      OCR.DEMAND_DATA_RD.L3_MISS: {event: 0x2a, umask: 0x01, extra: 0xfe7f8000001, counters: [0-3], description: Demand reads that missed L3}
      OCR.DEMAND_RFO.L3_MISS: {event: 0x2a, umask: 0x01, extra: 0xfe7f8000002, counters: [0-3], description: Ownership requests that missed L3}
    aliases: {CPU_CLK_UNHALTED.CORE: CPU_CLK_UNHALTED.THREAD}
    portable:
      l1d.store_misses: {count: L2_RQSTS.RFO_HIT + L2_RQSTS.RFO_MISS, meaning: ownership requests from L1}
  cpu_atom:
    events:
      OCR.DEMAND_DATA_RD.L3_MISS: null
      OCR.DEMAND_RFO.L3_MISS: null
    portable:
      llc.store_misses: {unavailable: Intel lists no event for the small cores' ownership requests that miss L3}
metrics:
  vtune.llc_hit_impact: >-
    (latency.llc * MEM_LOAD_RETIRED.L3_HIT
    + latency.llc_snoop_hit * (MEM_LOAD_L3_HIT_RETIRED.XSNP_NO_FWD + MEM_LOAD_L3_HIT_RETIRED.XSNP_FWD)
    + latency.llc_snoop_hitm * MEM_LOAD_L3_HIT_RETIRED.XSNP_HITM) / `cpu_core/cycles/`
  vtune.l2_misses: >-
    MEM_LOAD_RETIRED.L3_HIT + MEM_LOAD_L3_HIT_RETIRED.XSNP_NO_FWD + MEM_LOAD_L3_HIT_RETIRED.XSNP_FWD
    + MEM_LOAD_L3_HIT_RETIRED.XSNP_HITM + MEM_LOAD_RETIRED.L3_MISS
