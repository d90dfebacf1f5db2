cpu: intel-sandybridge-ep
description: Sandy Bridge-EP (Xeon E5, Core i7-3900)
extends: intel-sandybridge
match: {vendor: GenuineIntel, family: 6, models: [0x2d]}
source:
  - "events: github.com/intel/perfmon, JKT/events/Jaketown_core.json"
  - "caches: CPUID of a Core i7-3930K, from github.com/InstLatx64/InstLatx64"
  - "errata: github.com/andikleen/pmu-tools, latego.py"
caches: {llc: {size: 12M, ways: 16}}
# The client's figures beyond L2 do not hold on the longer ring.
latencies: {llc: null, llc_snoop_hit: null, llc_snoop_hitm: null, memory: null}
events:
  MEM_LOAD_UOPS_MISC_RETIRED.LLC_MISS: null
  OFFCORE_RESPONSE.DEMAND_DATA_RD.LLC_MISS.DRAM: null
  OFFCORE_RESPONSE.DEMAND_RFO.LLC_MISS.DRAM: null
  # Intel gives this part's events for L3 and beyond no precise sampling.
  MEM_LOAD_UOPS_RETIRED.LLC_HIT: {event: 0xd1, umask: 0x04, counters: [0-3], exclusive: true, description: Loads served by L3 with no snoop}
  MEM_LOAD_UOPS_LLC_HIT_RETIRED.XSNP_MISS: {event: 0xd2, umask: 0x01, counters: [0-3], exclusive: true, description: L3 hits whose snoop found nothing}
  MEM_LOAD_UOPS_LLC_HIT_RETIRED.XSNP_HIT: {event: 0xd2, umask: 0x02, counters: [0-3], exclusive: true, description: L3 hits that another core shared}
  MEM_LOAD_UOPS_LLC_HIT_RETIRED.XSNP_HITM: {event: 0xd2, umask: 0x04, counters: [0-3], exclusive: true, description: L3 hits that another core had changed}
  MEM_LOAD_UOPS_RETIRED.LLC_MISS: {event: 0xd1, umask: 0x20, counters: [0-3], exclusive: true, description: Loads that missed L3}
  MEM_LOAD_UOPS_LLC_MISS_RETIRED.LOCAL_DRAM: {event: 0xd3, umask: 0x01, counters: [0-3], exclusive: true, description: Loads served by this socket's memory}
  MEM_LOAD_UOPS_LLC_MISS_RETIRED.REMOTE_DRAM: {event: 0xd3, umask: 0x04, counters: [0-3], exclusive: true, description: Loads served by another socket's memory}
  OFFCORE_RESPONSE.DEMAND_DATA_RD.LLC_MISS.ANY_RESPONSE: {event: 0xb7, umask: 0x01, extra: 0x3fffc20001, counters: [0-3], description: Demand reads that missed L3}
portable:
  l1d.load_misses:
    count: >-
      MEM_LOAD_UOPS_RETIRED.L2_HIT + MEM_LOAD_UOPS_RETIRED.LLC_HIT + MEM_LOAD_UOPS_LLC_HIT_RETIRED.XSNP_MISS:u0x07
      + MEM_LOAD_UOPS_RETIRED.LLC_MISS
    class: R
    meaning: retired loads that missed L1
  l2.load_misses:
    count: MEM_LOAD_UOPS_RETIRED.LLC_HIT + MEM_LOAD_UOPS_LLC_HIT_RETIRED.XSNP_MISS:u0x07 + MEM_LOAD_UOPS_RETIRED.LLC_MISS
    class: R
    meaning: retired loads that missed L2
  llc.load_misses: {count: MEM_LOAD_UOPS_RETIRED.LLC_MISS, class: R, meaning: retired loads that missed L3}
  llc.store_misses: {unavailable: Intel lists no event for ownership requests that miss this L3}
errata:
  BT241:
    events: [MEM_LOAD_UOPS_RETIRED.LLC_*, MEM_LOAD_UOPS_LLC_*, MEM_TRANS_RETIRED.*]
    text: loads served by L3 or memory are miscounted unless a workaround that slows memory is applied (pmu-tools' latego.py)
metrics:
  vtune.llc_hit_impact: {note: the constants are those of a single-socket Sandy Bridge}
  vtune.llc_miss_impact: {note: the constant is that of a single-socket Sandy Bridge}
