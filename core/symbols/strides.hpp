#pragma once

#include "support/numbering.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>

namespace countersign {

/// Finds the step that most of a site's weight follows, from the steps of its instructions.
class SiteStrides {
public:
    /// `instruction` is any number that is its own. A stride of 0 is none.
    void add(std::uint32_t site, std::uint32_t instruction, std::int64_t stride_bytes,
             std::optional<std::uint32_t> object, double weight, std::uint64_t misses) {
        const std::uint32_t index = indexes_({instruction, stride_bytes != 0 ? key_word(object) : 0});
        if (index == steps_.size()) steps_.push_back({site, stride_bytes});
        // A site that no sample of time fell on still has a step.
        steps_[index].weight += weight + static_cast<double>(misses) / 1024;
        steps_[index].misses += misses;
    }

    /// By site.
    [[nodiscard]] std::map<std::uint32_t, std::int64_t> strides() const {
        // By site, stride and object.
        std::map<std::tuple<std::uint32_t, std::int64_t, std::uint32_t>, Walk> walks;
        for (std::uint32_t index = 0; const Steps& steps : steps_) {
            Walk& walk = walks[{steps.site, steps.stride_bytes, indexes_.key(index++)[1]}];
            walk.weight += steps.weight;
            if (steps.stride_bytes != 0) walk.misses_by_instruction.push_back(steps.misses);
        }
        std::map<std::uint32_t, std::int64_t> strides;
        double heaviest = 0;
        for (const auto& [key, walk] : walks) {
            const auto [site, stride_bytes, object] = key;
            if (strides.contains(site) && walk.weight <= heaviest) continue;
            heaviest = walk.weight;
            strides[site] = stride_bytes != 0 ? walk.stride_in_source(stride_bytes) : 0;
        }
        return strides;
    }

private:
    /// One instruction's, through one object.
    struct Steps {
        std::uint32_t site;
        std::int64_t stride_bytes;
        double weight = 0;
        std::uint64_t misses = 0;
    };

    /// The instructions of a site that take the same steps through the same object.
    struct Walk {
        double weight = 0;
        std::vector<std::uint64_t> misses_by_instruction;

        /// In an unrolled loop several instructions miss in turn, and each steps that many times as far as the source.
        /// Where they are enough to cover every line, the walk is a stream.
        [[nodiscard]] std::int64_t stride_in_source(std::int64_t stride_bytes) const {
            constexpr std::int64_t line_bytes = 64;
            constexpr std::int64_t longest_unrolled_step = 1024;
            const std::uint64_t most = std::ranges::max(misses_by_instruction);
            const std::int64_t copies =
                std::ranges::count_if(misses_by_instruction, [&](std::uint64_t misses) { return 2 * misses > most; });
            const bool is_stream = std::abs(stride_bytes) <= std::min(copies * line_bytes, longest_unrolled_step);
            return is_stream ? std::clamp(stride_bytes, -line_bytes, line_bytes) : stride_bytes;
        }
    };

    Numbering<2> indexes_;
    std::vector<Steps> steps_;
};

}  // namespace countersign
