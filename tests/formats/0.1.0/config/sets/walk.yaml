set: walk
description: One line for `list sets`
events: [loads, llc.load_misses]
constants: {nodes: 1000000}
metrics:                                  # or just a list of names
  llc.miss_rate:                          # defined elsewhere
  misses_per_node: llc.load_misses / nodes
  memory_share:
    formula: latency.memory * llc.load_misses / cycles
    kind: impact
    threshold: 20%
    advice: keep the nodes in one array
hardware: {events: [cycles], metrics: [ipc]}      # only where the backend does not simulate
simulated: {metrics: [model_cycles]}
