cpu: arm-neoverse-v1
description: Neoverse V1 (Graviton3)
extends: arm-neoverse-v2
match: {implementer: 0x41, parts: [0xd40]}
source: "events, slots: Linux 6.12, tools/perf/pmu-events/arch/arm64/arm/neoverse-v1/"
caches: {l1i: null, l1d: null, l2: null, llc: null}
latencies: {l2: null, llc: null, memory: null}
constants: {slots: 8}
