cpu: intel-broadwell-ep
description: Broadwell-EP and -EX (Xeon E5 v4 and E7 v4, Core i7-6900)
extends: intel-haswell-ep
match: {vendor: GenuineIntel, family: 6, models: [0x4f]}
source:
  - "events: github.com/intel/perfmon, BDX/events/broadwellx_core.json"
  - "caches: CPUID of a Core i7-6850K, from github.com/InstLatx64/InstLatx64"
  - "latencies: github.com/intel/perfmon, BDX/metrics/broadwellx_metrics.json, which has Haswell-EP's figures"
caches: {llc: {size: 15M, ways: 20}}
events:
  OFFCORE_RESPONSE.DEMAND_DATA_RD.LLC_MISS.ANY_RESPONSE: null
  # Haswell's codes, no longer exclusive: counts do not leak between sibling threads here.
  MEM_UOPS_RETIRED.ALL_LOADS: {event: 0xd0, umask: 0x81, counters: [0-3], precise: true, description: Retired loads}
  MEM_UOPS_RETIRED.ALL_STORES: {event: 0xd0, umask: 0x82, counters: [0-3], precise: true, description: Retired stores}
  MEM_UOPS_RETIRED.STLB_MISS_LOADS: {event: 0xd0, umask: 0x11, counters: [0-3], precise: true, description: Loads that missed the TLBs}
  MEM_LOAD_UOPS_RETIRED.L1_HIT: {event: 0xd1, umask: 0x01, counters: [0-3], precise: true, description: Loads served by L1}
  MEM_LOAD_UOPS_RETIRED.HIT_LFB: {event: 0xd1, umask: 0x40, counters: [0-3], precise: true, description: Loads whose line was already on its way}
  MEM_LOAD_UOPS_RETIRED.L2_HIT: {event: 0xd1, umask: 0x02, counters: [0-3], precise: true, description: Loads served by L2}
  MEM_LOAD_UOPS_RETIRED.L3_HIT: {event: 0xd1, umask: 0x04, counters: [0-3], precise: true, description: Loads served by L3 with no snoop}
  MEM_LOAD_UOPS_RETIRED.L1_MISS: {event: 0xd1, umask: 0x08, counters: [0-3], precise: true, description: Loads that missed L1}
  MEM_LOAD_UOPS_RETIRED.L2_MISS: {event: 0xd1, umask: 0x10, counters: [0-3], precise: true, description: Loads that missed L2}
  MEM_LOAD_UOPS_RETIRED.L3_MISS: {event: 0xd1, umask: 0x20, counters: [0-3], precise: true, description: Loads that missed L3}
  MEM_LOAD_UOPS_L3_HIT_RETIRED.XSNP_MISS: {event: 0xd2, umask: 0x01, counters: [0-3], precise: true, description: L3 hits whose snoop found nothing}
  MEM_LOAD_UOPS_L3_HIT_RETIRED.XSNP_HIT: {event: 0xd2, umask: 0x02, counters: [0-3], precise: true, description: L3 hits that another core shared}
  MEM_LOAD_UOPS_L3_HIT_RETIRED.XSNP_HITM: {event: 0xd2, umask: 0x04, counters: [0-3], precise: true, description: L3 hits that another core had changed}
  MEM_LOAD_UOPS_L3_MISS_RETIRED.LOCAL_DRAM: {event: 0xd3, umask: 0x01, counters: [0-3], precise: true, description: Loads served by this socket's memory}
  MEM_LOAD_UOPS_L3_MISS_RETIRED.REMOTE_DRAM: {event: 0xd3, umask: 0x04, counters: [0-3], precise: true, description: Loads served by another socket's memory}
errata: {HSD25: null, HSD29: null}
