cpu: arm-neoverse-n2
description: Neoverse N2 (Cobalt 100, Yitian 710)
extends: arm-neoverse-v1
match: {implementer: [0x41, 0x6d], parts: [0xd49]}
source:
  - "events: Linux 6.12, tools/perf/pmu-events/arch/arm64/arm/neoverse-n2-v2/"
  - "slots: chipsandcheese.com, ARM's Neoverse N2: Cortex A710 for Servers"
# `revision` is 16 * X + Y for rXpY, and 0 is Cobalt 100's. perf's top-down metrics correct for an erratum before r0p3.
constants: {slots: 5, revision: 0}
