#pragma once

#include "profile.hpp"

namespace countersign::sim {

/// How the data is used: at which offsets, how much of each line, and how soon again. The three samplers in
/// model/layout/ choose from a trace, and this finds the objects of what they chose.
class Layout {
public:
    Layout(LiveProfile& profile, Subjects& subjects, Shape l1d, bool may_sample)
        : profile_{profile},
          subjects_{subjects},
          sampler_{may_sample},
          follower_{l1d, may_sample},
          distances_{l1d.line_shift(), may_sample} {}

    void begin(Trace trace, const Requests& l1_misses);

    /// Call this before the objects change.
    void find_objects_before(U32 position);

    /// `counts_at` is as for LineFollower.
    template <class CountsAt>
    void end(const Requests& l1_misses, CountsAt counts_at) {
        // So that a process that is killed has its sizes too.
        constexpr U32 least_traces_between_updates = 256;
        find_objects_before(trace_.size);
        follower_.take(trace_, l1_misses, counts_at);
        if (++traces_since_update_ < least_traces_between_updates + subjects_.heap.size()) return;
        traces_since_update_ = 0;
        profile_.update_heap();
    }

    /// Counts what is under way. Nothing may follow.
    void finish();

private:
    struct Accesses {
        ObjectAccesses* saved;
        OffsetSample* offsets;
        U64 offsets_weight;
        U32 number;
    };

    void add_access(AccessSampler::Sample sample);
    void add_offset(Accesses& accesses, U64 offset, U32 weight);
    void add_reuse(U64 address);

    LiveProfile& profile_;
    Subjects& subjects_;
    AccessSampler sampler_;
    LineFollower follower_;
    ReuseDistances distances_;

    // Of the trace at hand, and still without an object.
    Trace trace_{};
    std::span<const AccessSampler::Sample> samples_;
    std::span<const Request> reuses_;
    Requests kept_misses_;

    HashMap<Accesses> accesses_;  ///< by site and object
    Array<ObjectAccesses*> last_by_site_;
    HashMap<ReusesByClass*> reuses_by_object_;
    U32 traces_since_update_ = 0;
    U64 random_ = 0;
};

}  // namespace countersign::sim
