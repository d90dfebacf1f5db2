# Used where no other file matches, and behind every file for the metrics and latencies that it leaves out.
# yaml-language-server: $schema=../schema.json
cpu: generic
description: Any processor without a file of its own
source: Round figures for a current server core, not measurements; reports show them as assumed
frequency: 3 GHz
latencies: {l1d: 4 cycles, l2: 14 cycles, llc: 45 cycles, memory: 250 cycles}
# For the simulator's timing model. Times are in cycles, and bandwidths in bytes a cycle for one core.
timing:
  width: 5                      # instructions a cycle; a comparison and its branch are one
  window: 320                   # instructions in flight
  loads_per_cycle: 3
  vector_loads_per_cycle: 2
  stores_per_cycle: 2
  vectors_per_cycle: 3          # vector and floating-point operations
  divides_per_cycle: 0.2
  jumps_per_cycle: 1
  copied_bytes_per_cycle: 32    # by `rep movs` and `rep stos`
  multiply: 3
  divide: 14
  vector: 1
  float_add: 3
  float_multiply: 4
  float_divide: 14
  atomic: 18
  forwarding: 7                 # from a store to a load of the same address
  renaming: 3                   # the same for an integer that both name by one register
  store_buffer: 64
  mispredict: 17
  replay: 0.5                   # what a load that misses L1 costs even if nothing waits for it
  fetch_ahead: 12               # how far the fetching of code runs ahead
  outstanding_misses: 16
  l2_bandwidth: 32
  llc_bandwidth: 12
  memory_bandwidth: 5
  memory_write_bandwidth: 4
  llc_lifetime: 0               # until other tenants push a line out of the last level; 0 for never
  l2_lifetime: 0                # the same for L2, if they share the core too
  set_load: 4                   # from one miss to the next in the same L1 set
  set_store: 12                 # the same for a store
  prefetch_stride: 2048         # bytes; the longest step that a prefetcher follows
  stream_depth: 24              # lines that it fetches ahead of a stream
  stride_depth: 6               # and of longer steps
  next_line: 0.5                # how often a line from memory brings its neighbour to L2, from 0 to 1
  next_line_reach: 1800         # that only helps if the neighbour is used within so many misses
  transfer: 120                 # of a line from another core
  tenure: 40                    # for which a core then keeps a line that another wants
  first_tlb_entries: 64
  tlb_entries: 2048
  tlb_hit: 7
  walk: 40
  walkers: 2
constants:
  # Twice the L1 misses of a C++ program that prints one line, as the simulator counts them.
  startup.misses: 24000
metrics:
  ipc: {formula: instructions / cycles, description: instructions per cycle}
  l1d.miss_rate: {formula: l1d.load_misses / loads, kind: rate, description: L1 misses per load}
  l2.miss_rate: {formula: l2.load_misses / l1d.load_misses, kind: rate, description: misses per load that reached L2}
  llc.miss_rate:
    formula: llc.load_misses / l2.load_misses
    kind: rate
    description: misses per load that reached the last level
  l1d.mpki: {formula: 1000 * l1d.load_misses / instructions, description: L1 load misses per 1000 instructions}
  l2.mpki: {formula: 1000 * l2.load_misses / instructions, description: L2 load misses per 1000 instructions}
  llc.mpki: {formula: 1000 * llc.load_misses / instructions, description: last-level load misses per 1000 instructions}
  l2.hit_impact:
    formula: latency.l2 * (l1d.load_misses - l2.load_misses) / cycles
    simulated: model.l2_cycles / model_cycles
    kind: impact
    description: share of cycles for loads that hit L2
    threshold: 20%
    advice: many loads wait for L2; use more of each line, or work in blocks that fit L1
  llc.hit_impact:
    formula: latency.llc * (l2.load_misses - llc.load_misses) / cycles
    simulated: model.llc_cycles / model_cycles
    kind: impact
    description: share of cycles for loads that hit the last level
    threshold: 20%
    advice: many loads wait for the last level; work in blocks that fit L2
  llc.miss_impact:
    formula: latency.memory * llc.load_misses / cycles
    simulated: model.memory_cycles / model_cycles
    kind: impact
    description: share of cycles for loads that went to memory
    threshold: 20%
    advice: many loads wait for memory; `countersign record` shows which
  model_cycles:
    formula: model.core_cycles + model.branch_cycles + exposed_cycles
    unit: cycles
    description: the core cycles that the simulator predicts
  # `record` applies this and `model_cycles` to each site, so both have to stay weighted sums of events.
  exposed_cycles:
    formula: >-
      model.chain_cycles + model.overlap_cycles + model.bandwidth_cycles + model.conflict_cycles
      + model.prefetch_cycles + model.tlb_cycles + model.code_cycles + model.sharing_cycles
    unit: cycles
    description: the part of model_cycles that is spent waiting for memory
  model_seconds:
    formula: model_cycles / core_frequency
    unit: s
    description: the predicted time on a CPU, without the kernel's
