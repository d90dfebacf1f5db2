cpu: intel-clearwaterforest
description: Clearwater Forest (Xeon 6+ with small cores)
extends: intel-sierraforest
match: {vendor: GenuineIntel, family: 6, models: [0xdd]}
source: "github.com/intel/perfmon, CWF/events/clearwaterforest_core.json"
events:
  MEM_UOPS_RETIRED.LOAD_LATENCY_GT_32: {event: 0xd0, umask: 0x05, extra: 32, precise: true, sampled_only: true, alone: true, description: Sampled loads slower than 32 cycles}
  L2_REQUEST.DEMAND_RFO: {event: 0x24, umask: 0xc2, description: Ownership requests to L2}
  L2_REQUEST.DEMAND_RFO_MISS: {event: 0x24, umask: 0x42, description: Ownership requests that missed L2}
  OCR.DEMAND_DATA_RD.L3_MISS: {event: 0xb7, umask: 0x01, extra: 0x33fbfc00001, description: Demand reads that missed L3}
  OCR.DEMAND_RFO.L3_MISS: {event: 0xb7, umask: 0x01, extra: 0x33fbfc00002, description: Ownership requests that missed L3}
portable:
  l1d.store_misses: {count: L2_REQUEST.DEMAND_RFO, meaning: ownership requests from L1}
  l2.store_misses: {count: L2_REQUEST.DEMAND_RFO_MISS, meaning: ownership requests that missed L2}
