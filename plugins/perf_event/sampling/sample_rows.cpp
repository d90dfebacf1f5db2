#include "sample_rows.hpp"

#include <algorithm>

namespace countersign::perf {
namespace {

/// Deals out the calls of one instruction's stacks, each as often as its share.
class CallDealer {
public:
    void add(SampleRows::Call call, std::uint64_t stacks) { ends_.emplace_back(total_ += stacks, call); }

    SampleRows::Call next() {
        // Steps of the golden ratio cover a range evenly, however few there are.
        position_ += 0x9e3779b97f4a7c15U;
        const auto at = static_cast<std::uint64_t>(__uint128_t{position_} * total_ >> 64U);
        return std::ranges::upper_bound(ends_, at, {}, [](const auto& end) { return end.first; })->second;
    }

private:
    std::vector<std::pair<std::uint64_t, SampleRows::Call>> ends_;
    std::uint64_t total_ = 0;
    std::uint64_t position_ = 0;
};

SampleRows::Place on_any_object(SampleRows::Place place) {
    place.object.reset();
    return place;
}

}  // namespace

SampleRows::Call SampleRows::call_of(Call caller, const ModuleAddress& code) {
    constexpr std::size_t most_calls = 1 << 20;
    if (caller && calls_[*caller].code == code) return caller;
    const Numbering<4>::Key key{key_word(caller), code.module, static_cast<std::uint32_t>(code.offset >> 32U),
                                static_cast<std::uint32_t>(code.offset)};
    if (calls_.size() >= most_calls) return call_numbers_.find(key).value_or(omitted_call_.value_or(0));
    const std::uint32_t index = call_numbers_(key);
    if (index == calls_.size()) calls_.push_back({caller, code});
    return index;
}

std::uint64_t SampleRows::fill(Profile& profile, std::size_t counters) const {
    profile.calls = calls_;
    std::map<Place, CallDealer> dealers;
    for (const auto& [key, stacks] : stacks_) dealers[on_any_object(key.first)].add(key.second, stacks);
    std::uint64_t dealt = 0;
    for (auto [place, samples] : samples_) {
        std::map<Call, std::uint64_t> by_call;
        for (auto own = stacks_.lower_bound({place, {}}); own != stacks_.end() && own->first.first == place; ++own)
            samples -= by_call[own->first.second] = std::min(samples, own->second);
        const auto dealer = dealers.find(on_any_object(place));
        if (dealer != dealers.end()) dealt += samples;
        for (; samples > 0; --samples) ++by_call[dealer != dealers.end() ? dealer->second.next() : omitted_call_];
        for (const auto& [call, count] : by_call) {
            profile.rows.push_back({.code = place.code,
                                    .object = place.object,
                                    .counts = std::vector<std::uint64_t>(counters),
                                    .call = call,
                                    .regions = place.regions});
            profile.rows.back().counts[place.counter] = count;
        }
    }
    return dealt;
}

}  // namespace countersign::perf
