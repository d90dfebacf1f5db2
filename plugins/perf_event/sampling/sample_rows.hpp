#pragma once

#include <countersign/profile.hpp>
#include "support/numbering.hpp"

#include <map>

namespace countersign::perf {

/// Counts samples by place, and their stacks by place and call. A sample may have had no stack, since stacks are large
/// and may be lost. It is then given one of its instruction's others, in proportion.
class SampleRows {
public:
    struct Place {
        ModuleAddress code;
        std::optional<std::uint32_t> regions;
        std::optional<std::uint32_t> object;
        std::size_t counter = 0;

        auto operator<=>(const Place&) const = default;
    };
    /// An index into `Profile::calls`.
    using Call = std::optional<std::uint32_t>;

    /// `omitted` stands for calls that are not known.
    explicit SampleRows(ModuleAddress omitted) : omitted_call_{call_of(std::nullopt, omitted)} {}

    [[nodiscard]] Call omitted_call() const { return omitted_call_; }
    Call call_of(Call caller, const ModuleAddress& code);
    void add_sample(const Place& place) { ++samples_[place]; }
    void add_stack(const Place& place, Call call) { ++stacks_[{place, call}]; }

    /// Sets the calls and the rows. Returns how many samples were given another's stack.
    std::uint64_t fill(Profile& profile, std::size_t counters) const;

private:
    Numbering<4> call_numbers_;
    std::vector<ProfiledCall> calls_;
    Call omitted_call_;
    std::map<Place, std::uint64_t> samples_;
    std::map<std::pair<Place, Call>, std::uint64_t> stacks_;
};

}  // namespace countersign::perf
