#include "abilities.hpp"
#include "changing_threads.hpp"
#include "groups.hpp"
#include "running_group.hpp"

#include <sys/resource.h>

#include <algorithm>

namespace countersign::perf {
namespace {

bool is_hardware(const Group& group) { return group.front().attributes.type != PERF_TYPE_SOFTWARE; }

/// One pinned group per PMU, which the kernel serves before the whole command's counters. Nothing if the plan's
/// hardware counters have to take turns.
std::optional<std::vector<Group>> pinned_groups(const Plan& plan) {
    std::vector<Group> groups;
    for (auto& [pmu, group] : whole_groups_of(plan.counters)) {
        const auto is_with_leader = [&, leader = group.front().counter](const Member& member) {
            return plan.counters[member.counter].group == plan.counters[leader].group;
        };
        if (is_hardware(group) && !std::ranges::all_of(group, is_with_leader)) return std::nullopt;
        if (group.size() > GroupReading::most_members) return std::nullopt;
        group.front().attributes.pinned = is_hardware(group);
        groups.push_back(std::move(group));
    }
    return groups;
}

Obstacle descriptor_shortage(std::size_t per_thread) {
    rlimit limit{};
    ::getrlimit(RLIMIT_NOFILE, &limit);
    return {"each measured thread needs " + std::to_string(per_thread) + " open file(s), and all " +
                std::to_string(limit.rlim_cur) + " are in use",
            "raise the limit with `ulimit -n`, or count fewer events"};
}

class PerfSnapshotter final : public Snapshotter {
public:
    PerfSnapshotter(const Plan& plan, std::vector<Group> groups, Coverage coverage) {
        const bool hybrid = std::ranges::any_of(groups, is_hardware) && is_hybrid();
        const auto pinned =
            std::ranges::count_if(groups, [](const Group& group) { return group.front().attributes.pinned != 0; });
        is_pinned_ = pinned > 0;
        adding_ = hybrid || coverage == Coverage::process;
        if (hybrid && pinned == std::ssize(core_pmus())) follow_core_types(groups);
        has_timers_ = hybrid && !is_pinned_ && coverage == Coverage::process;
        if (has_timers_) groups.push_back({{0, task_timer()}});
        for (Group& group : groups) {
            for (Member& member : group) {
                member.attributes.read_format |= PERF_FORMAT_ID;
                member.attributes.inherit = member.attributes.inherit_thread = coverage == Coverage::process;
                if (reads_in_user_space(group)) request_user_reads(member.attributes);
            }
        }
        if (coverage == Coverage::thread)
            open_thread(plan, groups, 0);
        else
            open_process(plan, groups);
        if (!adding_ && running_.size() == 1)
            (running_[0].has_pages() ? only_mapped_ : only_unmapped_) = running_.data();
    }

    bool read(std::span<Tally> totals) noexcept override {
        if (only_mapped_ != nullptr && only_mapped_->read_pages(totals.data())) return true;
        return only_unmapped_ != nullptr ? read_only_group(totals.data()) : read_each_group(totals);
    }

    [[nodiscard]] bool is_pinned() const noexcept override { return is_pinned_; }
    bool read_with_times(std::span<Tally> totals) noexcept override {
        std::ranges::fill(totals, Tally{});
        return std::ranges::all_of(running_,
                                   [&](const RunningGroup& group) { return group.read<true>(totals.data()); });
    }

private:
    // These are not inlined, so that a read in user space needs no stack frame.
    [[gnu::noinline]] bool read_only_group(Tally* totals) const noexcept { return only_unmapped_->read<false>(totals); }
    [[gnu::noinline]] bool read_each_group(std::span<Tally> totals) const noexcept {
        if (adding_) std::ranges::fill(totals, Tally{});
        Tally task;
        for (const RunningGroup& timer : timers_)
            if (!timer.read<true>(&task)) return false;
        for (const RunningGroup& group : running_) {
            if (group.has_pages() && group.read_pages(totals.data())) continue;
            if (!(adding_ ? group.read<true>(totals.data()) : group.read<false>(totals.data()))) return false;
        }
        if (has_timers_)
            for (Tally& total : totals) total.enabled_ns = std::max(total.enabled_ns, task.running_ns);
        std::uint64_t task_ns = 0;
        for (const std::size_t counter : one_counter_per_type_) task_ns += totals[counter].running_ns;
        for (const std::size_t counter : counters_of_types_) totals[counter].enabled_ns = task_ns;
        return true;
    }

    /// A group that is pinned on each type of core runs whenever the task does. So the groups' times running add up to
    /// its time exactly, where their times enabled, being read one after another, would not.
    void follow_core_types(const std::vector<Group>& groups) {
        for (const Group& group : groups) {
            if (!is_hardware(group)) continue;
            // A generic event is one counter for all types, and so already has the sum.
            if (std::ranges::count(one_counter_per_type_, group.front().counter) == 0)
                one_counter_per_type_.push_back(group.front().counter);
            for (const Member& member : group) counters_of_types_.push_back(member.counter);
        }
    }

    /// The mapped page gives neither other threads' counts nor the current times that scaling needs.
    [[nodiscard]] bool reads_in_user_space(const Group& group) const {
        return !adding_ && group.front().attributes.pinned != 0;
    }

    void open_thread(const Plan& plan, const std::vector<Group>& groups, pid_t thread) {
        std::vector<bool> timed(plan.counters.size());
        for (const Group& group : groups) {
            RunningGroup running{group, thread, timed};
            if (running.refused() != nullptr) {
                const int error = errno;
                if (error == ESRCH) return;  // The thread has ended.
                const Member& refused = *running.refused();
                const Obstacle why = error == EMFILE ? descriptor_shortage(plan.counters.size())
                                                     : why_refused(error, refused.attributes, 0);
                throw Error{why.within("perf_event cannot count '" + plan.counters[refused.counter].name + "'")};
            }
            if (reads_in_user_space(group)) running.map_pages();
            (has_timers_ && &group == &groups.back() ? timers_ : running_).push_back(std::move(running));
        }
    }

    /// A thread born meanwhile may or may not have inherited the counters, so this starts again until none was.
    void open_process(const Plan& plan, std::vector<Group>& groups) {
        // Before Linux 5.13, counters that follow new threads follow new child processes too.
        if (!open_event(groups.front().front().attributes, 0, -1) && errno == EINVAL)
            for (Group& group : groups)
                for (Member& member : group) member.attributes.inherit_thread = 0;
        for (int attempt = 0; attempt < 50; ++attempt) {
            running_.clear();
            timers_.clear();
            const std::vector<pid_t> threads = thread_ids_of(::getpid());
            if (threads.empty()) throw Error{"this process's threads cannot be listed", "mount /proc"};
            for (const pid_t thread : threads) open_thread(plan, groups, thread);
            if (std::ranges::includes(threads, thread_ids_of(::getpid()))) return;
        }
        throw Error{"the process kept starting threads while its counters were being opened",
                    "begin the first whole-process measurement before it does"};
    }

    std::vector<RunningGroup> running_;
    /// The usual cases: one group, with or without its pages.
    const RunningGroup* only_mapped_ = nullptr;
    const RunningGroup* only_unmapped_ = nullptr;
    /// Several groups contribute to one counter.
    bool adding_ = false;
    bool is_pinned_ = false;
    /// Each thread has a `task_timer`, which is opened last and read first.
    bool has_timers_ = false;
    std::vector<RunningGroup> timers_;
    /// Both are empty unless a group is pinned on each type of core of a hybrid CPU.
    std::vector<std::size_t> one_counter_per_type_;
    std::vector<std::size_t> counters_of_types_;
};

}  // namespace

std::unique_ptr<Snapshotter> make_snapshotter(const Plan& plan, Coverage coverage) {
    if (std::optional<std::vector<Group>> pinned = pinned_groups(plan)) {
        try {
            auto snapshotter = std::make_unique<PerfSnapshotter>(plan, std::move(*pinned), coverage);
            if (std::vector<Tally> trial(plan.counters.size()); snapshotter->read(trial)) return snapshotter;
        } catch (const Error&) {  // NOLINT(bugprone-empty-catch): too large a group; any other cause recurs below
        }
    }
    return std::make_unique<PerfSnapshotter>(plan, groups_of(plan), coverage);
}

}  // namespace countersign::perf
