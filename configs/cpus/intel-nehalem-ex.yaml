cpu: intel-nehalem-ex
description: Nehalem-EX (Xeon 6500 and 7500)
extends: intel-nehalem
match: {vendor: GenuineIntel, family: 6, models: [0x2e]}
source:
  - "events: github.com/intel/perfmon, NHM-EX/events/NehalemEX_core.json"
  - "caches: CPUID of a Xeon X7560, from github.com/InstLatx64/InstLatx64"
caches: {llc: {size: 24M, ways: 24}}
latencies: {l2: null, llc: null, llc_snoop_hit: null, llc_snoop_hitm: null, memory: null, remote_memory: null}
events:
  MEM_UNCORE_RETIRED.OTHER_CORE_L2_HITM: null
  MEM_UNCORE_RETIRED.LOCAL_DRAM: null
  MEM_UNCORE_RETIRED.REMOTE_DRAM: null
