#include "abilities.hpp"
#include "descriptor_room.hpp"
#include "groups.hpp"
#include "sample_notes.hpp"
#include "sample_ring.hpp"
#include "support/default_backends.hpp"
#include "support/lists.hpp"
#include "unwinder.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

#include <bit>
#include <cmath>
#include <ctime>
#include <future>
#include <numeric>

namespace countersign::perf {
namespace {

/// The periods are prime, so that they do not fall in step with a loop.
std::uint64_t default_period(const std::string& event) {
    if (event == "page_faults" || event == "context_switches") return 1;
    if (event == "task_clock") return 250'007;
    return event == "cycles" || event == "instructions" || event == "branches" ? 1'000'003 : 10'007;
}

/// By counter. One that several events share gets the longest.
std::vector<std::uint64_t> periods_for(const Plan& plan) {
    std::vector<std::uint64_t> periods(plan.counters.size(), plan.period.value_or(0));
    if (plan.period) return periods;
    for (const PlannedEvent& event : plan.events)
        for (const Term& term : event.terms)
            periods[term.counter] = std::max(periods[term.counter], default_period(event.name));
    std::ranges::replace(periods, 0U, default_period(""));
    return periods;
}

Tally checked_tally_of(const Descriptor& event) {
    if (const std::optional<Tally> tally = tally_of(event)) return *tally;
    throw os_error("cannot read a counter", errno);
}

/// Whether the PMU has room for so many of each counter, and for a region's as well.
bool has_room_for(const Plan& plan, std::size_t copies) {
    Plan all;
    for (const Counter& counter : plan.counters) {
        if (counter.encoding && counter.encoding->sampled_only) return false;
        all.counters.insert(all.counters.end(), copies + 1, counter);
    }
    return groups_of(all).size() == whole_groups_of(plan.counters).size();
}

/// From this period on, a ring can take a whole copy of the stack with each sample.
constexpr std::uint64_t least_period_for_stacks = 1024;

/// Where losing a stack would lose a count, the copy shrinks with the period.
perf_event_attr with_stacks(perf_event_attr attributes, bool counts) {
    const std::uint64_t period = attributes.sample_period;
    attributes.sample_type |= SampleLog::stack_sample_type;
    attributes.sample_regs_user = SampledRegisters::mask;
    attributes.sample_stack_user = SampledStack::copied_bytes;
    if (counts && period < least_period_for_stacks)
        attributes.sample_stack_user = SampledStack::copied_bytes / least_period_for_stacks * period;
    // An ordinary user is refused otherwise, even for an event that leaves the kernel out.
    attributes.exclude_callchain_kernel = 1;
    return attributes;
}

perf_event_attr prepared_for_sampling(perf_event_attr attributes) {
    attributes.disabled = attributes.enable_on_exec = attributes.inherit = attributes.sample_id_all = 1;
    attributes.sample_type = SampleLog::sample_type;
    // Before Linux 6.3, PEBS stamps by another clock than the records of mappings, which then seem to be gone.
    attributes.use_clockid = 1;
    attributes.clockid = CLOCK_MONOTONIC;
    return attributes;
}

/// Before Ice Lake the kernel accepts precision for any event, and one that lacks it then gives no samples. For the
/// generic events and those of fixed counters it has precise stand-ins.
bool may_be_precise(const Counter& counter) {
    const std::optional<Encoding>& encoding = counter.encoding;
    return !encoding || encoding->precise || encoding->sampled_only ||
           (encoding->fixed && (encoding->config & 0xffU) != 0);
}

/// The kernel has no way to ask what precision a machine supports, so this tries each, from `most` down.
Descriptor open_most_precise(perf_event_attr attributes, pid_t pid, int cpu, std::uint64_t most) {
    const std::uint64_t least = attributes.precise_ip;
    for (attributes.precise_ip = most;; --attributes.precise_ip)
        if (Descriptor event = open_event(attributes, pid, cpu); event || attributes.precise_ip == least) return event;
}

class PerfSampling : public Counting {
public:
    explicit PerfSampling(const Plan& plan)
        : plan_{plan}, periods_{periods_for(plan)}, log_{plan.counters.size(), plan.sampled_region} {
        for (const PlannedEvent& event : plan.events)
            if (std::ranges::any_of(event.terms, [](Term term) { return term.sign < 0; }))
                throw Error{
                    or_simulate("'" + event.name + "' is a difference of counters on this CPU, so it cannot be sampled",
                                "record one of the CPU's native events")};
        // The kernel stops a sampling counter while it throttles it, so the totals come from plain counters.
        if (has_room_for(plan, 2)) plain_ = make_counting(plan);
        has_stacks_apart_ = has_room_for(plan, 3) && std::ranges::any_of(periods_, [](std::uint64_t period) {
                                return period < least_period_for_stacks;
                            });
    }
    ~PerfSampling() override { ::eventfd_write(stop_.get(), 1); }

    void start(const Target& target) override {
        if (target.kind != Target::Kind::command)
            throw Error{"only a command can be sampled", "give the program after `--`"};
        if (!stop_) throw os_error("cannot start sampling", errno);
        // A task's event opens on an offline CPU too, but only the online ones add to what may be locked.
        const std::vector<int> cpus = online_cpus();
        room_.make_for((2 * cpus.size() + 2) * (1 + plan_.counters.size()));
        // Events that follow children and threads can only be mapped if each is bound to one CPU.
        for (const int cpu : cpus) trackers_.push_back(open_tracker(target.pid, cpu, true));
        for (const int cpu : cpus)
            if (has_stacks_apart_) stack_trackers_.push_back(open_tracker(target.pid, cpu, false));
        map_rings();
        for (std::size_t counter = 0; counter < plan_.counters.size(); ++counter) {
            open_counter({.counter = counter, .has_stacks = !has_stacks_apart_}, target.pid);
            if (has_stacks_apart_) open_counter({.counter = counter, .counts = false, .has_stacks = true}, target.pid);
        }
        if (plain_) plain_->start(target);
        reader_ = std::async(std::launch::async, [this] { read_until_stopped(); });
    }

    Outcome finish(int exit_status) override {
        if (plain_) plain_->finish(exit_status);
        for (const Sampler& sampler : samplers_) ::ioctl(sampler.event.get(), PERF_EVENT_IOC_DISABLE, 0);
        for (const Sampler& sampler : stack_samplers_) ::ioctl(sampler.event.get(), PERF_EVENT_IOC_DISABLE, 0);
        for (const Tracker& tracker : trackers_) ::ioctl(tracker.event.get(), PERF_EVENT_IOC_DISABLE, 0);
        ::eventfd_write(stop_.get(), 1);
        reader_.get();
        log_.end_round();

        Outcome outcome{.profile = log_.profile()};
        const std::vector<Tally> own = tallies(false);
        for (ProfileRow& row : outcome.profile.rows)
            for (std::size_t i = 0; i < own.size(); ++i) {
                const double turns = own[i].running_ns > 0 ? ratio(own[i].enabled_ns, own[i].running_ns) : 1;
                row.counts[i] = std::llround(static_cast<double>(row.counts[i] * periods_[i]) * turns);
            }
        describe_samples(outcome, plan_, log_.totals(), periods_, plain_ ? plain_->read() : own);
        if (plain_) return outcome;
        for (const std::size_t counter : log_.totals().throttled)
            outcome.missing[counter] = {"the kernel throttled its sampling, which stops the count too",
                                        "raise --period, or record fewer events"};
        return outcome;
    }

    std::vector<Tally> read() override { return plain_ ? plain_->read() : tallies(true); }

private:
    /// Owns one CPU's ring, runs whenever the program runs there, and may report mappings and forks.
    struct Tracker {
        int cpu;
        Descriptor event;
    };
    struct Sampler {
        std::size_t counter;
        std::size_t tracker;
        Descriptor event;
    };

    static double ratio(std::uint64_t part, std::uint64_t whole) {
        return static_cast<double>(part) / static_cast<double>(whole);
    }

    static Tracker open_tracker(pid_t pid, int cpu, bool reports) {
        perf_event_attr attributes = prepared_for_sampling(task_timer());
        attributes.mmap = attributes.mmap2 = attributes.mmap_data = attributes.comm = attributes.task =
            attributes.build_id = reports ? 1 : 0;
        attributes.watermark = 1;
        attributes.wakeup_watermark = wakeup_bytes;
        Descriptor event = open_event(attributes, pid, cpu);
        // Before Linux 5.12, a file is known only by its inode.
        attributes.build_id = 0;
        if (!event && errno == EINVAL) event = open_event(attributes, pid, cpu);
        if (!event) throw Error{why_refused(errno, attributes, pid).within("perf_event cannot sample")};
        return {cpu, std::move(event)};
    }

    /// Large rings lose fewer samples; how much may be locked depends on two limits and on the user's other runs.
    void map_rings() {
        const std::size_t share = std::bit_floor((64U << 20U) / std::max<std::size_t>(trackers_.size(), 1));
        for (std::size_t bytes = std::clamp<std::size_t>(share, 512U << 10U, 4U << 20U);; bytes /= 2) {
            rings_.clear();
            const auto maps = [&](const Tracker& tracker) {
                return static_cast<bool>(rings_.emplace_back(tracker.event.get(), bytes));
            };
            if (std::ranges::all_of(trackers_, maps) && std::ranges::all_of(stack_trackers_, maps)) return;
            if (bytes <= 2 * wakeup_bytes)
                throw os_error("cannot map the sample buffers", errno,
                               "raise kernel.perf_event_mlock_kb or `ulimit -l`");
        }
    }

    void open_counter(SampleLog::Source source, pid_t pid) {
        const std::size_t counter = source.counter;
        const std::vector<Tracker>& trackers = source.counts ? trackers_ : stack_trackers_;
        std::vector<Sampler>& samplers = source.counts ? samplers_ : stack_samplers_;
        const std::string& name = plan_.counters[counter].name;
        Obstacle why = simulate_instead("the kernel does not know it");
        const std::size_t before = samplers.size();
        for (perf_event_attr attributes : attributes_of(plan_.counters[counter])) {
            attributes = prepared_for_sampling(attributes);
            attributes.sample_period = periods_[counter];
            if (source.has_stacks) attributes = with_stacks(attributes, source.counts);
            const bool is_precise = attributes.type != PERF_TYPE_SOFTWARE && may_be_precise(plan_.counters[counter]);
            // Level 3 is no more exact than 2, and on recent Intel cores it confines an event to one counter.
            const std::uint64_t precision = !is_precise ? 0 : plan_.counters.size() == 1 ? 3 : 2;
            for (std::size_t i = 0; i < trackers.size(); ++i) {
                Descriptor event = open_most_precise(attributes, pid, trackers[i].cpu, precision);
                if (!event) {
                    const int error = errno;
                    why = error == EOPNOTSUPP ? simulate_instead("this PMU raises no overflow interrupts")
                                              : why_refused(error, attributes, pid);
                    const bool is_other_core_type = error == ENOENT;
                    if (is_other_core_type) continue;
                    throw Error{why.within("perf_event cannot sample '" + name + "'")};
                }
                std::uint64_t id = 0;
                if (::ioctl(event.get(), PERF_EVENT_IOC_SET_OUTPUT, trackers[i].event.get()) != 0 ||
                    ::ioctl(event.get(), PERF_EVENT_IOC_ID, &id) != 0)
                    throw os_error("perf_event cannot sample '" + name + "'", errno);
                log_.add_event(id, source);
                samplers.push_back({counter, i, std::move(event)});
            }
        }
        if (samplers.size() == before) throw Error{why.within("perf_event cannot sample '" + name + "'")};
    }

    void read_until_stopped() {
        std::vector<pollfd> watched{{.fd = stop_.get(), .events = POLLIN}};
        for (const auto* trackers : {&trackers_, &stack_trackers_})
            for (const Tracker& tracker : *trackers) watched.push_back({.fd = tracker.event.get(), .events = POLLIN});
        // A mapped file must be opened before it is replaced, or its process ends.
        constexpr int longest_wait_ms = 5;
        while (watched.front().revents == 0) {
            ::poll(watched.data(), watched.size(), longest_wait_ms);
            // Once the program has ended, its events are ready for ever.
            for (pollfd& each : watched)
                if ((each.revents & POLLHUP) != 0) each.fd = -1;
            for (SampleRing& ring : rings_) log_.add(ring.take());
            log_.end_round();
        }
    }

    /// An event's own time enabled includes the program's time on other CPUs, so the trackers say how long it was
    /// wanted: on all CPUs, or only on those that can count it.
    [[nodiscard]] std::vector<Tally> tallies(bool wanted_everywhere) const {
        const std::vector<std::uint64_t> time_on_cpu =
            mapped(trackers_, [&](const Tracker& tracker) { return checked_tally_of(tracker.event).running_ns; });
        std::vector<Tally> totals(plan_.counters.size());
        for (const Sampler& sampler : samplers_) {
            const Tally tally = checked_tally_of(sampler.event);
            totals[sampler.counter] += {tally.count, time_on_cpu[sampler.tracker], tally.running_ns};
        }
        for (Tally& total : totals) {
            if (wanted_everywhere) total.enabled_ns = std::reduce(time_on_cpu.begin(), time_on_cpu.end());
            // The events are switched off one after another, and a child may still be running.
            if (total.running_ns > total.enabled_ns - total.enabled_ns / 1000) total.enabled_ns = total.running_ns;
        }
        return totals;
    }

    /// How much a ring holds before the reader is woken.
    static constexpr std::uint32_t wakeup_bytes = 64U << 10U;

    DescriptorRoom room_;
    Plan plan_;
    std::vector<std::uint64_t> periods_;
    SampleLog log_;
    std::vector<Tracker> trackers_;
    /// At short periods, stacks would overflow a ring. They then come from events and rings of their own, so that
    /// losing one loses no sample.
    bool has_stacks_apart_ = false;
    std::vector<Tracker> stack_trackers_;
    std::vector<SampleRing> rings_;
    std::vector<Sampler> samplers_;
    std::vector<Sampler> stack_samplers_;
    std::unique_ptr<Counting> plain_;
    Descriptor stop_{::eventfd(0, EFD_CLOEXEC)};
    /// Last, so that it ends before what it reads goes.
    std::future<void> reader_;
};

}  // namespace

std::unique_ptr<Counting> make_sampling(const Plan& plan) { return std::make_unique<PerfSampling>(plan); }

}  // namespace countersign::perf
