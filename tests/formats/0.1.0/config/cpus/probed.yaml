# Written by `countersign probe`. The last level's size is what one core could use; its ways were not measured.
cpu: amd-zen5-probed
description: This machine's caches and latencies, by timing
extends: amd-zen5
match: {vendor: AuthenticAMD, family: 0x1a, models: [0x2]}
measured: true
frequency: 3.72 GHz
caches:
  l1d: {size: 48K, ways: 12, line: 64}
  l2: {size: 1M, ways: 16, line: 64}
  llc: {size: 4M, ways: 16, line: 64}
latencies:
  l1d: 4 cycles
  l2: 14 cycles
  llc: 51 cycles
  memory: 582 cycles
