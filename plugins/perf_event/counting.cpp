#include "abilities.hpp"
#include "changing_threads.hpp"
#include "descriptor_room.hpp"
#include "groups.hpp"

#include <sys/ioctl.h>

#include <algorithm>

namespace countersign::perf {
namespace {

class PerfCounting : public Counting {
public:
    explicit PerfCounting(const Plan& plan) : counters_{plan.counters}, groups_{groups_of(plan)} {
        for (Group& group : groups_) {
            group.front().attributes.disabled = 1;
            descriptors_per_place_ += group.size();
            needs_timer_ |= group.front().attributes.type != PERF_TYPE_SOFTWARE && is_hybrid();
        }
        if (needs_timer_) ++descriptors_per_place_;
    }

    void start(const Target& target) override {
        for (Group& group : groups_) {
            group.front().attributes.enable_on_exec = target.kind == Target::Kind::command;
            for (Member& member : group) member.attributes.inherit = target.kind != Target::Kind::cpus;
        }
        timer_.disabled = timer_.inherit = 1;
        timer_.enable_on_exec = target.kind == Target::Kind::command;
        if (target.kind == Target::Kind::command) return open_place(target.pid, -1, 0);
        if (target.kind == Target::Kind::process) {
            attach(target.pid);
        } else {
            rows_ = target.cpus.size();
            room_.make_for(rows_ * descriptors_per_place_);
            for (std::size_t row = 0; row < rows_; ++row) open_place(-1, target.cpus[row], row);
        }
        switch_all(PERF_EVENT_IOC_ENABLE);
    }

    Outcome finish(int /*exit_status*/) override {
        switch_all(PERF_EVENT_IOC_DISABLE);
        return outcome_;
    }

    std::vector<Tally> read() override {
        std::vector<Tally> totals(rows_ * counters_.size());
        std::vector<Tally> place(counters_.size());
        for (const Place& each : places_) {
            // A counter that is not open here, being another core type's, was wanted and never ran.
            std::ranges::fill(place, Tally{.enabled_ns = ++reads_});
            const std::uint64_t task_ns = each.timer ? tally_of(each.timer).value_or(Tally{}).enabled_ns : 0;
            for (const OpenGroup& open : each.groups) add_group(open, place);
            for (std::size_t i = 0; i < place.size(); ++i) {
                place[i].enabled_ns = std::max(place[i].enabled_ns, task_ns);
                totals[each.row * place.size() + i] += place[i];
            }
        }
        return totals;
    }

private:
    struct OpenGroup {
        const Group* group;
        std::vector<Descriptor> descriptors;
        /// Another group here has already given these counters' time enabled: they are generic, on a hybrid CPU.
        std::vector<bool> continues;
    };
    /// One thread with its descendants, or one CPU.
    struct Place {
        std::size_t row;
        std::vector<OpenGroup> groups;
        /// A `task_timer`, on a hybrid CPU. It starts last, stops first and is read first.
        Descriptor timer;
    };

    static void add_group(const OpenGroup& open, std::vector<Tally>& place) {
        GroupReading reading;
        if (!read_group(open.descriptors.front().get(), reading)) throw os_error("cannot read the counters", errno);
        for (std::size_t i = 0; i < open.group->size(); ++i) {
            Tally& tally = place[(*open.group)[i].counter];
            if (open.continues[i])
                tally += {.count = reading.counts[i], .running_ns = reading.running_ns};
            else
                tally = {reading.counts[i], reading.enabled_ns, reading.running_ns};
        }
    }

    void open_place(pid_t pid, int cpu, std::size_t row) {
        Place place{.row = row};
        std::vector<bool> seen(counters_.size());
        for (const Group& group : groups_) {
            OpenGroup open{&group, open_group(group, pid, cpu)};
            if (open.descriptors.size() < group.size()) {
                const int error = errno;
                const bool thread_has_ended = error == ESRCH;
                const bool is_other_core_type = cpu >= 0 && error == ENOENT;
                if (thread_has_ended) return;
                if (is_other_core_type) continue;
                const Member& refused = group[open.descriptors.size()];
                const Obstacle why = error == EMFILE ? room_.shortage() : why_refused(error, refused.attributes, pid);
                throw Error{why.within("perf_event cannot count '" + counters_[refused.counter].name + "'")};
            }
            for (const Member& member : group) {
                open.continues.push_back(seen[member.counter]);
                seen[member.counter] = true;
            }
            place.groups.push_back(std::move(open));
        }
        if (needs_timer_ && cpu < 0) place.timer = open_event(timer_, pid, -1);
        places_.push_back(std::move(place));
    }

    /// A thread born while we attach may or may not have inherited counters, so start again until none was.
    void attach(pid_t pid) {
        for (int attempt = 1;; ++attempt) {
            places_.clear();
            const std::vector<pid_t> threads = thread_ids_of(pid);
            room_.make_for(threads.size() * descriptors_per_place_);
            for (const pid_t thread : threads) open_place(thread, -1, 0);
            if (places_.empty()) throw Error{why_refused(ESRCH, {}, pid)};
            if (std::ranges::includes(threads, thread_ids_of(pid))) return;
            if (attempt == 8) break;
        }
        outcome_.caveats.emplace_back("the process kept starting threads while it was attached to; some may be missed");
    }

    void switch_all(unsigned long request) {
        for (const Place& place : places_) {
            if (place.timer && request == PERF_EVENT_IOC_DISABLE) ::ioctl(place.timer.get(), request, 0);
            for (const OpenGroup& open : place.groups) ::ioctl(open.descriptors.front().get(), request, 0);
            if (place.timer && request == PERF_EVENT_IOC_ENABLE) ::ioctl(place.timer.get(), request, 0);
        }
    }

    std::vector<Counter> counters_;
    std::vector<Group> groups_;
    bool needs_timer_ = false;
    perf_event_attr timer_ = task_timer();
    std::size_t descriptors_per_place_ = 0;
    DescriptorRoom room_;
    std::vector<Place> places_;
    std::size_t rows_ = 1;
    std::uint64_t reads_ = 0;
    Outcome outcome_;
};

}  // namespace

std::unique_ptr<Counting> make_counting(const Plan& plan) { return std::make_unique<PerfCounting>(plan); }

}  // namespace countersign::perf
