cpu: arm-neoverse-v2
description: Neoverse V2 (Graviton4, Grace)
extends: arm-neoverse-n1
match: {implementer: 0x41, parts: [0xd4f]}
source:
  - "events: Linux 6.12, tools/perf/pmu-events/arch/arm64/arm/neoverse-n2-v2/"
  - "caches, latencies: one Graviton4, in github.com/ArmDeveloperEcosystem/arm-learning-paths, memory-subsystem/"
  - "slots: learn.arm.com/learning-paths/cross-platform/topdown-compare/1b-arm"
caches: {l2: {size: 2M, ways: 8}, llc: {size: 36M, ways: 12}}
latencies: {l2: 4.0 ns, llc: 21.2 ns, memory: 110 ns}
# What the pipeline can issue in a cycle, which perf's metrics call #slots.
constants: {slots: 8}
events:
  STALL_BACKEND_MEM: {event: 0x4005, description: Cycles stalled on a load that missed the last level}
