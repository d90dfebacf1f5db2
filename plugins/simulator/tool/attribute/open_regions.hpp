#pragma once

#include "model/storage.hpp"

namespace countersign::sim {

/// Which regions each thread is in. The regions that are open together have one number, of which 0 is none.
class OpenRegions {
public:
    /// Stands for a thread in a region of the whole process.
    static constexpr U32 all_threads = 0;

    struct Set {
        U32 outer;
        U32 region;
    };

    OpenRegions() { sets_.push({}); }

    /// A region may begin again inside itself, and end without having begun.
    void set_open(U32 thread, U32 region, bool begins) {
        U32& depth = depths_[U64{thread} << 32 | region];
        if (begins && depth == 0) open_[thread] = with(open_in(thread), region);
        if (!begins && depth == 1) open_[thread] = without(open_in(thread), region);
        if (begins || depth != 0) depth += begins ? 1 : -1;
    }

    /// The thread's own and the process's.
    U32 around(U32 thread) {
        U32 all = open_in(all_threads);
        for (U32 own = open_in(thread); own != 0; own = sets_[own].outer) all = with(all, sets_[own].region);
        return all;
    }

    [[nodiscard]] Set operator[](U32 set) const { return sets_[set]; }

private:
    [[nodiscard]] U32 open_in(U32 thread) const {
        const U32* const open = open_.find(thread);
        return open != nullptr ? *open : 0;
    }

    U32 with(U32 set, U32 region) {
        U32& number = numbers_[U64{set} << 32 | region];
        if (number == 0) {
            number = static_cast<U32>(sets_.size());
            sets_.push({set, region});
        }
        return number;
    }

    /// Regions need not end in order.
    U32 without(U32 set, U32 region) {
        later_.clear();
        for (; sets_[set].region != region; set = sets_[set].outer) later_.push(sets_[set].region);
        for (set = sets_[set].outer; later_.size() != 0;) set = with(set, later_.pop());
        return set;
    }

    HashMap<U32> depths_;
    HashMap<U32> open_;
    HashMap<U32> numbers_;
    List<Set> sets_;
    List<U32> later_;
};

}  // namespace countersign::sim
