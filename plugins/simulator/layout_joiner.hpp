#pragma once

#include <countersign/profile.hpp>
#include "exchange.hpp"
#include "support/numbering.hpp"

namespace countersign::sim {

/// Adds up what the processes of a run found out about their data's layout.
class LayoutJoiner {
public:
    LayoutJoiner(Profile& profile, U32 line_bytes) : profile_{profile}, line_bytes_{line_bytes} {}

    /// Peaks are those of any one process.
    static void add_blocks(ProfiledObject& object, const HeapBlocks& more, std::span<const U64> shared_peaks) {
        BlockSizes& sum = object.sizes;
        const Progression all = sum.largest_bytes == 0
                                    ? more.bytes
                                    : joined({sum.smallest_bytes, sum.largest_bytes, sum.step_bytes}, more.bytes);
        sum = {sum.blocks + more.count, all.lowest, all.highest, all.step};
        object.peak_bytes = std::max(object.peak_bytes, more.peak_bytes);
        object.shared_peak_bytes.resize(shared_peaks.size());
        std::ranges::transform(object.shared_peak_bytes, shared_peaks, object.shared_peak_bytes.begin(),
                               std::ranges::max);
    }

    /// `sample` may be empty.
    void add_accesses(U32 object, ModuleAddress code, const ObjectAccesses& more, std::span<const U64> sample) {
        std::vector<ProfiledAccess>& all = profile_.objects[object].accesses;
        const U32 number = accesses_({object, code.module, static_cast<U32>(code.offset), more.bytes});
        const bool is_new = number == places_.size();
        if (is_new) places_.push_back(all.size());
        ProfiledAccess& sum = is_new ? all.emplace_back(ProfiledAccess{code.module, more.bytes}) : all[places_[number]];
        const Progression offsets =
            is_new ? more.offsets : joined({sum.lowest_offset, sum.highest_offset, sum.step_bytes}, more.offsets);
        sum.count += more.count;
        sum.lowest_offset = offsets.lowest;
        sum.highest_offset = offsets.highest;
        sum.step_bytes = offsets.step;
        if (sum.offsets.size() != sample.size()) {
            if (sum.offsets.empty()) sum.offsets.assign(sample.begin(), sample.end());
            return;
        }
        std::copy_n(sample.begin(), std::min(sample.size(), sample.size() * more.count / std::max<U64>(sum.count, 1)),
                    sum.offsets.begin());
    }

    void add_reuses(std::optional<U32> object, const ReusesByClass& counts) {
        for (U32 number = 0; number < counts.size(); ++number) {
            if (counts[number] == 0) continue;
            const U64 bytes = number == reuse_class::first_use ? first_use : reuse_class::bytes_of(number);
            profile_.reuses[bytes] += counts[number];
            if (object) profile_.objects[*object].reuses[bytes] += counts[number];
        }
    }

    void add_lines(U32 row, U32 site, const LineCounts& more) {
        if (more.fetched == 0 && more.followed == 0) return;
        const U32 kind = row_kinds_({site, key_word(profile_.rows[row].object)});
        by_kind_.resize(row_kinds_.size());
        by_row_.resize(profile_.rows.size());
        by_row_[row].kind = kind;
        for (LineCounts* sum : {&by_kind_[kind], &by_row_[row].counts}) {
            sum->fetched += more.fetched;
            sum->followed += more.followed;
            sum->used_bytes += more.used_bytes;
        }
    }

    /// The lines that were followed stand for all of their row's, and for those of a row with the same site and object
    /// that has none.
    void set_line_use() {
        for (std::size_t row = 0; row < by_row_.size(); ++row) {
            const auto& [counts, kind] = by_row_[row];
            const LineCounts& sample = counts.followed != 0 ? counts : by_kind_[kind];
            if (sample.followed == 0) continue;
            profile_.rows[row].fetched_bytes = counts.fetched * line_bytes_;
            profile_.rows[row].used_bytes =
                static_cast<U64>(__uint128_t{sample.used_bytes} * counts.fetched / sample.followed);
        }
    }

private:
    struct RowLines {
        LineCounts counts;
        U32 kind;
    };

    static Progression joined(Progression sum, const Progression& more) {
        sum.step = std::gcd(sum.step, more.step);
        sum.add(more.lowest);
        sum.add(more.highest);
        return sum;
    }

    Profile& profile_;
    U32 line_bytes_;
    Numbering<4> accesses_;
    /// By their number: where they are in their object's list.
    std::vector<std::size_t> places_;
    Numbering<2> row_kinds_;
    std::vector<LineCounts> by_kind_;
    std::vector<RowLines> by_row_;
};

}  // namespace countersign::sim
