#pragma once

// Faster forms of the caches, for the shapes that their `can_model` accepts. They give the same counts.

#ifdef __x86_64__
#include "hinted_first_level.hpp"
#else
#include "model/lru_cache.hpp"

namespace countersign::sim {

inline bool host_has_vectors() { return false; }

struct VectorCache {
    static bool can_model(const auto&... /*unused*/) { return false; }
    explicit VectorCache(const auto&... /*unused*/) {}
    static U32 run(const auto&... /*unused*/) { return 0; }
    static void hand_over(const auto&... /*unused*/) {}
};
using HintedFirstLevel = VectorCache;

}  // namespace countersign::sim
#endif
