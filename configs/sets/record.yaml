set: record
description: Misses at each level with their causes, and time, as `record` counts them on the simulator
events: [l1d.load_misses, l1d.store_misses, l2.load_misses, l2.store_misses, llc.load_misses, llc.store_misses,
         l1d.cold_misses, l1d.capacity_misses, l1d.conflict_misses, l1d.sharing_misses, l1d.false_sharing_misses,
         l1d.strided_misses,
         l2.cold_misses, l2.capacity_misses, l2.conflict_misses, l2.sharing_misses, l2.strided_misses,
         llc.cold_misses, llc.capacity_misses, llc.conflict_misses, llc.strided_misses]
metrics: [model_cycles, exposed_cycles, model_seconds]
