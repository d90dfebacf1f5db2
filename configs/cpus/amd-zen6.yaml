cpu: amd-zen6
description: Zen 6
extends: amd-zen5
match: {vendor: AuthenticAMD, family: 0x1a, models: [0x30-0x3f, 0x50-0x5f, 0x80-0xcf, 0xd8-0xff]}
source: "github.com/torvalds/linux, tools/perf/pmu-events/arch/x86/amdzen6/"
caches: {l1i: null, l1d: null, l2: null, llc: null}
events:
  ls_dmnd_fills_from_sys.all: {event: 0x43, umask: 0xdf, description: Demand fills from anywhere}
# perf's names on Zen 6.
aliases:
  ls_dispatch.pure_ld: ls_dispatch.ld_dispatch
  ls_dispatch.pure_st: ls_dispatch.store_dispatch
  ls_dispatch.ld_st: ls_dispatch.ld_st_dispatch
  ls_dmnd_fills_from_sys.alt_mem: ls_dmnd_fills_from_sys.alternate_memories
