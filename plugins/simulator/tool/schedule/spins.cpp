#include "spins.hpp"

#include "turns.hpp"

#include <numeric>

namespace countersign::sim {
namespace {

U64 with_contents(U64 hash, Entry access) {
    if (!is_readable(entry::address_of(access), entry::size_less_one.read(access) + 1)) return ~hash;
    for (U64 byte = entry::address_of(access); byte <= entry::last_address_of(access); ++byte)
        hash = mixed(hash, *pointer_to<const volatile U8>(byte));
    return hash;
}

U64 with_words(U64 hash, const void* start, std::size_t bytes) {
    for (const U64 word : std::span{static_cast<const U64*>(start), bytes / sizeof(U64)}) hash = mixed(hash, word);
    return hash;
}

/// A hash of all that a round could change.
U64 state_after(std::span<const Entry> round, const arch::Registers& registers, bool says_it_waits) {
    constexpr U64 frame_bytes = 1024;
    U64 hash = 0;
    for (const Entry step : round) {
        const bool is_in_frame = entry::address_of(step) + frame_bytes - arch::sp_of(registers) < 2 * frame_bytes;
        if (writes(entry::kind_of(step)) && !(says_it_waits && is_in_frame)) hash = with_contents(hash, step);
    }
    if (says_it_waits) return hash;
    const auto* const all = reinterpret_cast<const U8*>(&registers);
    hash = with_words(hash, all + arch::general_offset, arch::general_bytes);
    hash = with_words(hash, all + arch::vectors_offset, arch::vectors_bytes);
    const arch::FloatingPoint loaded = arch::loaded_floating_point();
    return with_words(hash, &loaded, arch::own_floating_point_bytes);
}

}  // namespace

Watch::Watch(std::span<const Entry> round) {
    for (const Entry step : round) {
        const Entry load = step & (entry::address.mask() | entry::size_less_one.mask());
        const std::span known{loads_.data(), size_};
        if (!reads(entry::kind_of(step)) || size_ == loads_.size() || std::ranges::count(known, load) != 0) continue;
        contents_ = with_contents(contents_, loads_[size_++] = load);
    }
}

bool Watch::has_changed() const {
    U64 contents = 0;
    for (const Entry load : std::span{loads_.data(), size_}) contents = with_contents(contents, load);
    return contents != contents_;
}

std::optional<Rounds> SpinFinder::look(std::span<const Entry> trace, const arch::Registers& registers,
                                       bool says_it_waits) {
    if (!trial_) {
        const std::optional<Rounds> rounds = rounds_at_end_of(trace);
        if (!rounds) return std::nullopt;
        // A loop that was working a moment ago most likely still is.
        constexpr U32 passes_between_trials = 32;
        const std::span round = trace.last(rounds->length);
        const U64 sum = std::accumulate(round.begin(), round.end(), U64{0});
        const auto has = [&](bool (*does)(Kind)) { return std::ranges::any_of(round, does, entry::kind_of); };
        const bool only_reads = has(reads) && !has(writes);
        const bool goes_on = std::exchange(tried_, sum) == sum && (!only_reads || rounds->start_in(trace) == 0);
        passes_ = goes_on ? passes_ + 1 : 0;
        if (passes_ % passes_between_trials == 0)
            trial_ = {*rounds, trace.size() + round.size(), state_after(round, registers, says_it_waits)};
        // It may wait and count its tries, which is work for all we know. So that it does little more of that than it
        // would alone, its turns start short again.
        if (only_reads && !says_it_waits && std::has_single_bit(passes_)) end_turn();
        return std::nullopt;
    }
    if (trace.size() < trial_->end) return std::nullopt;
    const auto [rounds, end, state] = *std::exchange(trial_, std::nullopt);
    const bool spins = trace.size() == end && rounds.repeat_for(trace, rounds.length) &&
                       state_after(trace.last(rounds.length), registers, says_it_waits) == state;
    if (spins) tried_ = 0;
    return spins ? std::optional{rounds} : std::nullopt;
}

}  // namespace countersign::sim
