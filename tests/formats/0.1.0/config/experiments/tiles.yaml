experiment: tiles
command: ./transpose {tile}
parameters:
  tile: {from: 1, to: 32, times: 2}
baseline: {tile: 0}
events: [l1d.load_misses, l1d.store_misses]
