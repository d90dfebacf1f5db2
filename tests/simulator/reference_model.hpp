#pragma once

// The simulator's caches as a textbook would have them, one access at a time.

#include "model/lru_cache.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <vector>

namespace countersign::sim {

class ReferenceCache {
public:
    explicit ReferenceCache(Shape shape, const ModelConfig& config = {})
        : shape_{shape}, bytes_{0, config.scatter_pages, config.address_bits} {}

    /// Nothing on a hit.
    std::optional<MissCount> miss(U64 address) {
        const U64 line = line_of(address);
        const bool hit = use(sets_[line % shape_.sets], line, shape_.ways);
        const bool could_hit = use(without_sets_, line, shape_.lines());
        const bool is_new = seen_.insert(line).second;
        if (hit) return std::nullopt;
        return is_new ? MissCount::cold : could_hit ? MissCount::conflict : MissCount::capacity;
    }

    void flush(U64 address) {
        const U64 line = line_of(address);
        std::erase(sets_[line % shape_.sets], line);
        std::erase(without_sets_, line);
        seen_.erase(line);
    }

private:
    [[nodiscard]] U64 line_of(U64 address) const { return bytes_.line_of(address) / shape_.line_bytes; }

    static bool use(std::vector<U64>& oldest_first, U64 line, U64 room) {
        const auto found = std::find(oldest_first.begin(), oldest_first.end(), line);
        const bool hit = found != oldest_first.end();
        if (hit || oldest_first.size() == room) oldest_first.erase(hit ? found : oldest_first.begin());
        oldest_first.push_back(line);
        return hit;
    }

    Shape shape_;
    LineMap bytes_;
    std::map<U64, std::vector<U64>> sets_;
    std::vector<U64> without_sets_;
    std::set<U64> seen_;
};

class ReferenceModel {
public:
    explicit ReferenceModel(const ModelConfig& config)
        : line_bytes_{config.l1d.line_bytes},
          l1i_{config.l1i},
          l1d_{config.l1d},
          l2_{config.l2, config},
          llc_{config.llc, config},
          dtlb_{config.dtlb} {}

    void take(Entry step) {
        const U64 first = entry::address_of(step);
        const auto is = [&](auto... kinds) { return ((entry::kind_of(step) == kinds) || ...); };
        const bool loads = is(Kind::load, Kind::modify);
        const bool stores = is(Kind::store, Kind::modify);
        counts[instructions_counter] += entry::instructions.read(step);
        counts[branches_counter] += entry::branch.read(step) != 0 ? 1 : 0;
        counts[loads_counter] += loads ? 1 : 0;
        counts[stores_counter] += stores ? 1 : 0;
        if (is(Kind::flush)) {
            for (ReferenceCache* cache : {&l1i_, &l1d_, &l2_, &llc_}) cache->flush(first);
            return;
        }
        if ((loads || stores) && dtlb_.miss(first) && loads) ++counts[dtlb_load_misses_counter];

        std::map<Level, MissCount> first_causes;
        const auto misses = [&](Level level, ReferenceCache& cache, U64 address) {
            const std::optional<MissCount> cause = cache.miss(address);
            if (cause) first_causes.emplace(level, *cause);
            return cause.has_value();
        };
        for (U64 address = first; address <= entry::last_address_of(step);
             address += line_bytes_ - address % line_bytes_)
            if (is(Kind::prefetch_to_l2) || misses(Level::l1, is(Kind::fetch) ? l1i_ : l1d_, address))
                if (misses(Level::l2, l2_, address)) misses(Level::llc, llc_, address);

        for (const auto& [level, cause] : first_causes) {
            if (is(Kind::fetch)) ++counts[miss_counter(level, MissCount::fetch)];
            if (!loads && !stores) continue;
            ++counts[miss_counter(level, loads ? MissCount::load : MissCount::store)];
            ++counts[miss_counter(level, cause)];
        }
    }

    Counts counts{};

private:
    U64 line_bytes_;
    ReferenceCache l1i_;
    ReferenceCache l1d_;
    ReferenceCache l2_;
    ReferenceCache llc_;
    ReferenceCache dtlb_;
};

}  // namespace countersign::sim
