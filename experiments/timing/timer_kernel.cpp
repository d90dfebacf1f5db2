#include "timing/timer_kernel.hpp"
#include "common/findings.hpp"
#include "timing/clock_statistics.hpp"
#include "timing/clocks.hpp"
#include "timing/latency.hpp"
#include "timing/machine_timer.hpp"
#include "timing/second_level.hpp"

#include <fmt/format.h>

#include <cstring>
#include <type_traits>

namespace countersign::experiments {
namespace {

constexpr std::size_t clock_samples = 2000;

/// Waits for about `cycles`, so that readings fall at every phase of a coarse clock.
void spin(std::size_t cycles) {
    for (std::size_t done = 0; done < cycles; ++done) hide(done);
}

template <class Clock>
double ticks_per_second() {
    constexpr std::uint64_t span_ns = 10'000'000;
    std::vector<double> rates(5);
    for (double& rate : rates) {
        const std::uint64_t start_ns = clocks::Monotonic::read();
        const std::uint64_t start = Clock::read();
        std::uint64_t now_ns = start_ns;
        while (now_ns - start_ns < span_ns) now_ns = clocks::Monotonic::read();
        rate = static_cast<double>(Clock::read() - start) * 1e9 / static_cast<double>(now_ns - start_ns);
    }
    return quantile(rates, 0.5);
}

/// Ticks between two readings, with a delay of up to `most_delay` cycles between them.
template <class Clock>
std::vector<double> intervals_of(std::size_t most_delay) {
    Random random{std::random_device{}()};
    std::vector<double> samples(clock_samples);
    for (double& sample : samples) {
        spin(random() % 64);
        const std::size_t delay = random() % (most_delay + 1);
        const std::uint64_t start = Clock::read();
        if (most_delay > 0) spin(delay);
        sample = static_cast<double>(Clock::read() - start);
    }
    return samples;
}

template <class Clock>
void describe_clock(double core_hz, double counter_hz, std::vector<Finding>& findings) {
    constexpr bool in_ns = std::is_same_v<Clock, clocks::Monotonic>;
    const double cycles_per_tick = core_hz / (in_ns ? 1e9 : counter_hz);
    const std::vector<double> back_to_back = intervals_of<Clock>(0);
    const ClockStep step = clock_step(intervals_of<Clock>(1000));
    const std::string name{Clock::name};
    const char* const unit = in_ns ? "ns" : "ticks";
    findings.push_back(found(name + ".cost", trimmed_mean(back_to_back) * cycles_per_tick, "cycles", Confidence::low));
    findings.push_back(found(name + ".resolution", step.ticks, unit, high_if(step.regular)));
    findings.push_back(
        found(name + ".jitter", quantile(back_to_back, 0.95) - quantile(back_to_back, 0.05), unit, Confidence::low));
}

struct TimedLevel {
    std::string name;
    /// How much other data is read between touching the line and timing it; nothing flushes the line instead.
    std::optional<std::size_t> displacing_bytes;
    std::vector<double> ticks;
};

/// Times one load from each level, and an empty bracket beside each. Returns the empty ones.
std::vector<double> time_single_loads(std::vector<TimedLevel>& levels, std::size_t line_bytes, Random& random) {
    const std::size_t page_bytes = system_page_bytes();
    std::size_t bytes = page_bytes;
    for (const TimedLevel& level : levels) bytes = std::max(bytes, page_bytes + level.displacing_bytes.value_or(0));
    const Arena arena{bytes, page_bytes};
    std::memset(arena.data(), 1, bytes);

    std::vector<double> empty;
    for (std::size_t sample = 0; sample < clock_samples; ++sample) {
        for (TimedLevel& level : levels) {
            const std::size_t offset = random() % page_bytes;
            const std::byte* const line = arena.data() + offset;
            load(line);
            for (std::size_t read = 0; read < level.displacing_bytes.value_or(0); read += line_bytes)
                load(arena.data() + page_bytes + read);
            if (!level.displacing_bytes) clocks::flush(line);
            load(arena.data() + (offset ^ (page_bytes / 2)));  // the translation, but not the line
            spin(1000 + (random() % 64));                      // until earlier misses have drained
            (void)clocks::LoadStart::read();                   // the first reading after a loop takes longer

            const std::uint64_t empty_start = clocks::LoadStart::read();
            const std::uint64_t empty_ticks = clocks::LoadStop::read() - empty_start;
            const std::uint64_t start = clocks::LoadStart::read();
            load(line);
            const std::uint64_t ticks = clocks::LoadStop::read() - start;
            level.ticks.push_back(static_cast<double>(ticks));
            empty.push_back(static_cast<double>(empty_ticks));
        }
    }
    return empty;
}

Finding verdict_on_telling(const TimedLevel& faster, const TimedLevel& slower) {
    constexpr double needed_accuracy = 0.95;
    const double accuracy = best_accuracy(faster.ticks, slower.ticks);
    // Noise can only lower the accuracy, so "no" is certain only if the clock's step is to blame.
    const ClockStep step = clock_step(intervals_of<clocks::LoadStart>(1000));
    const bool too_coarse =
        step.regular && step.ticks > 2 * std::abs(trimmed_mean(slower.ticks) - trimmed_mean(faster.ticks));
    return found(fmt::format("single_load.tells_{}_from_{}", faster.name, slower.name),
                 accuracy >= needed_accuracy ? 1 : 0, "yes/no",
                 high_if(accuracy > 0.98 || (accuracy < 0.8 && too_coarse && step.ticks > 8)),
                 fmt::format("the best threshold is right {:.0f}% of the time", 100 * accuracy));
}

void describe_single_loads(AccessTimer& timer, Random& random, double cycles_per_tick, std::vector<Finding>& findings) {
    std::vector<TimedLevel> levels{{"l1d", 0}};
    const std::optional<FirstLevel> first = find_first_level(timer, random, timer.elapsed_seconds() + 2);
    if (first) {
        levels.push_back({"l2", 3 * first->shape.size_bytes});
        const auto second = find_second_level(timer, random, *first, timer.elapsed_seconds() + 4);
        if (second) levels.push_back({"llc", 3 * second->size_bytes});
    }
    if (clocks::can_flush) levels.push_back({"memory", std::nullopt});
    const double baseline = trimmed_mean(time_single_loads(levels, first ? first->shape.line_bytes : 64, random));

    findings.push_back(
        found("single_load.baseline", baseline * cycles_per_tick, "cycles", Confidence::low,
              fmt::format("{} to {} with nothing between", clocks::LoadStart::name, clocks::LoadStop::name)));
    for (const std::string name : {"l1d", "l2", "llc", "memory"}) {
        const auto level = std::ranges::find(levels, name, &TimedLevel::name);
        findings.push_back(level == levels.end()
                               ? inconclusive("single_load." + name, "cycles", "no way was found to put a line there")
                               : found("single_load." + name, (trimmed_mean(level->ticks) - baseline) * cycles_per_tick,
                                       "cycles", Confidence::low,
                                       fmt::format("mean of {} loads, less the baseline{}", clock_samples,
                                                   name == "l1d" ? ", whose fences can hide a hit" : "")));
    }
    for (std::size_t index = 1; index < levels.size(); ++index)
        findings.push_back(verdict_on_telling(levels[index - 1], levels[index]));
}

}  // namespace

KernelOutput run_timer(const KernelInput& input) {
    MachineTimer timer{std::size_t{128} << 20U, input.interrupted};
    Random random{std::random_device{}()};
    const double core_hz = core_frequency_hz(timer);
    const double counter_hz = ticks_per_second<clocks::LoadStart>();

    KernelOutput output;
    output.findings = {
        found("core_frequency", core_hz, "Hz", Confidence::low, "during this run"),
        found("tsc_frequency", counter_hz, "Hz", Confidence::high, "against the monotonic clock"),
        found("cycles_per_tick", core_hz / counter_hz, "", Confidence::low, "changes with the core's frequency")};
    std::apply([&](auto... clock) { (describe_clock<decltype(clock)>(core_hz, counter_hz, output.findings), ...); },
               clocks::Clocks{});
    if (!input.interrupted()) describe_single_loads(timer, random, core_hz / counter_hz, output.findings);
    return output;
}

}  // namespace countersign::experiments
