#pragma once

// The model of the caches. A trace (trace.hpp) goes through one level at a time, and each level turns a list of
// requests into the list of those that missed. That keeps each loop small, and lets causes, strides and the TLB be
// passes of their own, which cost nothing when off. FirstLevel runs L1, and Hierarchy the rest and the counting.
// It is all in headers and needs no C library, so the tests run the very code that the tool does.

#include "first_level.hpp"
#include "strides.hpp"
#include "threads/sharing.hpp"

namespace countersign::sim {

/// A cache below L1, or a TLB.
class LowerLevel {
public:
    LowerLevel(Shape shape, const ModelConfig& config) {
        const LineMap map{shape.line_shift(), config.scatter_pages, config.address_bits};
        if (config.use_vectors && VectorCache::can_model(shape, map)) vector_.emplace(shape, map);
        if (!vector_) plain_.emplace(shape, map);
        if (config.find_causes) causes_.emplace(shape);
    }

    void run(const Requests& requests, Requests& misses, Requests& scratch) {
        if (causes_) causes_->take(requests, scratch);
        const Requests& explained = causes_ ? scratch : requests;
        if (vector_) vector_->run(explained, misses);
        if (plain_) plain_->run(explained, misses);
    }

private:
    std::optional<VectorCache> vector_;
    std::optional<LruCache> plain_;
    std::optional<CauseFinder> causes_;
};

/// What each thread has to itself.
struct PrivateCaches {
    explicit PrivateCaches(const ModelConfig& config) : l1{config}, l2{config.l2, config} {
        if (config.model_dtlb)
            dtlb.emplace(config.dtlb,
                         ModelConfig{.address_bits = config.address_bits, .use_vectors = config.use_vectors});
        if (config.find_strides) strides.emplace(config.l1d);
    }

    FirstLevel l1;
    LowerLevel l2;
    std::optional<LowerLevel> dtlb;
    std::optional<StrideFinder> strides;
    Sharer sharer;
};

/// Calls `visit(counter)` for each counter that a miss belongs to: at most three.
template <class Visit>
void for_each_counter(Level level, Request::Class what, bool with_causes, Visit visit) {
    if (what.kind() == Kind::fetch) visit(miss_counter(level, MissCount::fetch));
    if (!what.is_data()) return;
    visit(miss_counter(level, reads(what.kind()) ? MissCount::load : MissCount::store));
    if (what.strided()) visit(miss_counter(level, MissCount::strided));
    if (with_causes)
        visit(miss_counter(level, what.cause() == Cause::cold       ? MissCount::cold
                                  : what.cause() == Cause::capacity ? MissCount::capacity
                                                                    : MissCount::conflict));
}

/// The same for sharing misses. Another core serves them, so they miss L2 and no more.
template <class Visit>
void for_each_sharing_counter(MissCount load_or_store, Visit visit) {
    for (const Counter counter :
         {miss_counter(Level::l1, load_or_store), miss_counter(Level::l2, load_or_store), sharing_counter})
        visit(counter);
}

/// The caches of one process below L1: LRU, write-allocate, each level filled by the misses of the one above.
class Hierarchy {
public:
    explicit Hierarchy(const ModelConfig& config) : l1d_{config.l1d}, llc_{config.llc, config} {
        for (U32 bits = 0; bits < Request::Class::count; ++bits)
            for_each_counter(Level::l1, {bits}, config.find_causes, [&](Counter counter) {
                counts_by_class_[bits][counter - miss_counter(Level::l1, MissCount::load)] = 1;
            });
    }

    /// Runs the rest of one thread's trace, and returns all that it counted.
    Counts run(PrivateCaches& thread, Trace trace, FirstLevelResult& first) {
        Counts counts = first.counts;
        if (thread.strides) find_strides(*thread.strides, trace, first.misses);
        l1_misses_ = &first.misses;
        if (thread.dtlb) translate(*thread.dtlb, trace);
        thread.l2.run(first.misses, l2_misses_, scratch_);
        llc_.run(l2_misses_, llc_misses_, scratch_);
        if (!sharing_ && thread.sharer.number != 1) sharing_.emplace(l1d_);
        if (sharing_) find_sharing(thread.sharer, trace, first.misses, counts);
        for (const Level level : all_levels) count_misses(level, counts);
        counts[dtlb_load_misses_counter] = dtlb_load_misses_.size;
        return counts;
    }

    /// The last trace's misses, but for those that other threads caused.
    [[nodiscard]] const Requests& misses(Level level) const {
        return level == Level::l1 ? *l1_misses_ : level == Level::l2 ? l2_misses_ : llc_misses_;
    }
    [[nodiscard]] const Requests& dtlb_load_misses() const { return dtlb_load_misses_; }
    [[nodiscard]] U32 sharing_waits() const { return sharing_ ? sharing_->totals().waits : 0; }
    [[nodiscard]] std::span<const SharedUse> shared_uses() const {
        return sharing_ ? sharing_->uses() : std::span<const SharedUse>{};
    }

    /// Calls `add(miss, amount)` for each of them. An access that straddles lines is one miss, however many of those
    /// were absent, so the amount is 0 for all but its first.
    template <class Add>
    void for_each_miss(Level level, Add add) const {
        U32 previous = ~U32{0};
        for (const Request& miss : misses(level))
            add(miss, U32{std::exchange(previous, miss.position) != miss.position});
    }

private:
    /// One for each MissCount. A trace has fewer misses than they can hold.
    using MissCounts [[gnu::vector_size(16)]] = std::uint16_t;

    [[gnu::noinline]] static void find_strides(StrideFinder& finder, Trace trace, const Requests& misses) {
        // Another core may have written the sites.
        for (const Request& miss : misses) __builtin_prefetch(&trace.sites[miss.position]);
        for (Request& miss : misses)
            if (miss.what.is_data()) miss.what.set_strided(finder.foreseen(trace.sites[miss.position], miss.address));
    }

    void find_sharing(Sharer& thread, Trace trace, Requests& l1_misses, Counts& counts) {
        sharing_->run(thread, trace, l2_misses_);
        const Sharing::Totals totals = sharing_->totals();
        if (totals.loads + totals.stores == 0) return;
        for_each_sharing_counter(MissCount::load, [&](Counter counter) { counts[counter] += totals.loads; });
        for_each_sharing_counter(MissCount::store, [&](Counter counter) { counts[counter] += totals.stores; });
        counts[false_sharing_counter] = totals.false_ones;
        // Some had left L1 as well, and must not have two causes.
        const std::span uses = shared_uses();
        auto use = uses.begin();
        const Request* const end = std::remove_if(l1_misses.begin(), l1_misses.end(), [&](const Request& miss) {
            while (use != uses.end() && use->position < miss.position) ++use;
            return use != uses.end() && use->position == miss.position && use->misses;
        });
        l1_misses.size = static_cast<U32>(end - l1_misses.begin());
    }

    void count_misses(Level level, Counts& counts) const {
        MissCounts sums{};
        // Class 0 is a prefetch, which counts as nothing.
        for_each_miss(level,
                      [&](const Request& miss, U32 amount) { sums += counts_by_class_[miss.what.bits & -amount]; });
        for (unsigned what = 0; what < miss_counts_per_level; ++what)
            counts[miss_counter(level, static_cast<MissCount>(what))] += sums[what];
    }

    /// A load or store is translated at its first byte.
    void translate(LowerLevel& dtlb, Trace trace) {
        U64 last_page = ~U64{0};
        Request* next = scratch_.begin();
        for (U32 position = 0; position < trace.size; ++position) {
            const Entry step = trace.entries[position];
            const U64 page = is_data(entry::kind_of(step)) ? entry::address_of(step) >> page_shift : last_page;
            *next = Request::of(step, entry::address_of(step), position);
            next += std::exchange(last_page, page) != page ? 1 : 0;
        }
        scratch_.size = static_cast<U32>(next - scratch_.begin());
        dtlb.run(scratch_, dtlb_load_misses_, scratch_);
        const Request* const end = std::remove_if(dtlb_load_misses_.begin(), dtlb_load_misses_.end(),
                                                  [](const Request& miss) { return !reads(miss.what.kind()); });
        dtlb_load_misses_.size = static_cast<U32>(end - dtlb_load_misses_.begin());
    }

    Shape l1d_;
    LowerLevel llc_;
    std::optional<Sharing> sharing_;  ///< from a second thread's first trace on
    const Requests* l1_misses_ = nullptr;
    Requests l2_misses_;
    Requests llc_misses_;
    std::array<MissCounts, Request::Class::count> counts_by_class_{};
    Requests scratch_;
    Requests dtlb_load_misses_;
};

}  // namespace countersign::sim
