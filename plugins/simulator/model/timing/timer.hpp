#pragma once

// Predicts time. The caches have said which level served each entry of a trace, and the translator which values of each
// block depend on which (blocks.hpp). Core replays the blocks, and asks Memory when each line arrives. That is many
// times the work of counting, so Sampler chooses which traces to replay. Nothing here changes what the caches hold.

#include "core.hpp"
#include "model/hierarchy.hpp"
#include "other_tenants.hpp"
#include "sampler.hpp"

namespace countersign::sim {

/// What the last trace's entries are to blame for; nothing if it was not timed.
struct Charges {
    List<Charge> list;
    U64 scale = 0;  ///< how many times each counts, in 256ths, since it stands for other traces too
};

/// One thread's.
class Timer {
public:
    /// What the threads of a process share.
    struct Shared {
        explicit Shared(const ModelConfig& config) {
            if (config.timing.llc_lifetime_cycles != 0) tenants.emplace(config);
        }

        Blocks blocks;
        BranchPredictor predictor;
        std::optional<OtherTenants> tenants;
        U64 samplers = 0;  ///< so far
        /// Those of threads that have ended. A short thread would spend its life finding what they know.
        List<Sampler*> spare_samplers;
    };

    Timer(const ModelConfig& config, Shared& shared)
        : latency_{config.timing.latency},
          shared_{shared},
          core_{config.timing, config.l1d, shared.blocks, shared.predictor},
          sampler_{shared.spare_samplers.size() != 0 ? *shared.spare_samplers.pop()
                                                     : *create<Sampler>(config.sample_spacing, ++shared.samplers)} {}
    Timer(const Timer&) = delete;
    Timer& operator=(const Timer&) = delete;
    ~Timer() { shared_.spare_samplers.push(&sampler_); }

    /// Adds the times of the trace that `caches` has just run to its `counts`.
    void run(Trace trace, const Hierarchy& caches, Counts& counts, Charges& charges) {
        charges.list.clear();
        if (trace.size == 0) return;
        const U64 weight = weight_from(0, trace, caches);
        Sampler::Class& of = sampler_.class_of(class_key(trace, caches, counts));
        // Sharing misses gather at the start of a turn, where a warm-up would hide them.
        if (!is_warm_ && caches.sharing_waits() != 0) begin_cold();
        const bool can_warm_up = is_warm_ || of.samples == 0 || trace.size >= 2 * warm_up_entries;
        const bool is_timed = can_warm_up && sampler_.is_due(of, weight);
        if (is_timed) {
            time(trace, caches, of, weight, charges);
        } else {
            sampler_.skip(of, weight);
            if (shared_.tenants) shared_.tenants->note(caches);
            core_.memory.pass(caches.misses(Level::l2), caches.misses(Level::llc));
        }
        is_warm_ = is_timed;
        sampler_.pay(counts);
        if (!shared_.tenants) return;
        shared_.tenants->pass(Sampler::usual_cycles(of, weight), caches);
        // A slow sample ages the lines, which slows the next. Over repeated runs that about doubles the error.
        counts[variance_counter] *= 4;
    }

    /// The program has read its counts, as at the start or the end of a region.
    void restart() {
        sampler_.restart();
        if (!is_warm_) begin_cold();
    }

private:
    /// About twice the window.
    static constexpr U32 warm_up_entries = 512;

    /// If the next trace is timed, all of it is.
    void begin_cold() {
        is_warm_ = true;
        core_.forget_block();
    }

    /// Cycles, roughly. It only has to grow as the time does among the traces of one class.
    [[nodiscard]] U64 weight_from(U32 first, Trace trace, const Hierarchy& caches) const {
        constexpr Ticks usual_overlap = 8;
        Ticks waits = 0;
        for (const Level level : all_levels) {
            const Requests& missed = caches.misses(level);
            const Request* const from =
                first == 0 ? missed.begin() : std::ranges::lower_bound(missed, first, {}, &Request::position);
            waits += static_cast<U64>(missed.end() - from) * latency_[static_cast<Depth>(level) + 1];
        }
        return trace.size - first + waits / (usual_overlap * ticks_per_cycle);
    }

    /// The mix of instructions, and the order of magnitude of each level's misses.
    static U64 class_key(Trace trace, const Hierarchy& caches, const Counts& counts) {
        const auto magnitude = [&](U64 count, U64 per) { return U64{std::bit_width(count * per / trace.size)}; };
        U64 key = magnitude(counts[instructions_counter] * counts[instructions_counter] / trace.size, 4);
        key = key << 4 | counts[branches_counter] * 8 / trace.size;
        key = key << 4 | counts[stores_counter] * 6 / trace.size;
        key = key << 4 | magnitude(caches.misses(Level::l1).size, 64) / 2;
        key = key << 4 | magnitude(caches.misses(Level::l2).size, 256) / 2;
        key = key << 4 | magnitude(caches.misses(Level::llc).size, 512) / 2;
        return key << 4 | magnitude(caches.sharing_waits(), max_trace_entries);
    }

    void time(Trace trace, const Hierarchy& caches, Sampler::Class& of, U64 weight, Charges& charges) {
        std::array<Depth, max_trace_entries> depths;
        std::fill_n(depths.begin(), trace.size, 0);
        for (const Level level : all_levels)
            for (const Request& miss : caches.misses(level)) depths[miss.position] = static_cast<Depth>(level) + 1;
        for (const SharedUse use : caches.shared_uses())
            if (use.waits()) depths[use.position] = use.is_contested ? contested : handed_over;
        if (shared_.tenants) shared_.tenants->push_out(caches, depths.data());

        const U32 first = is_warm_ ? 0 : std::min(warm_up_entries, trace.size / 2);
        if (!is_warm_) {
            core_.forget_block();
            core_.memory.is_warming_up = true;
            core_.run(trace, depths.data(), 0, first, charges.list);
            core_.memory.is_warming_up = false;
            charges.list.clear();
        }
        core_.run(trace, depths.data(), first, trace.size, charges.list);

        Times times{};
        for (const Charge& charge : charges.list)
            for_each_counter(charge, [&](Counter counter) {
                times[counter - first_time_counter] += static_cast<std::int64_t>(charge.ticks);
            });
        const U64 timed_weight = weight_from(first, trace, caches);
        charges.scale = 256 * sampler_.take(of, weight, timed_weight, times) / timed_weight;
    }

    std::array<Ticks, depth_count> latency_;
    Shared& shared_;
    Core core_;
    Sampler& sampler_;
    bool is_warm_ = true;  ///< the trace before was timed
};

}  // namespace countersign::sim
