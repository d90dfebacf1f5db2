#include "timing.hpp"

#include <countersign/error.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace countersign::sim {
namespace {

std::string text_of(double limit) {
    std::array<char, 32> text{};
    return {text.data(), std::to_chars(text.begin(), text.end(), limit, std::chars_format::fixed).ptr};
}

}  // namespace

TimingParameters timing_parameters(const Plan& plan) {
    constexpr double most_cycles = 1e5;
    const auto number = [&](const std::string& name, double least, double most) {
        const std::string key = name.starts_with("latency.") ? name : std::string{timing_prefix} + name;
        const auto found = plan.timing.find(key);
        if (found == plan.timing.end()) throw Error{"the timing model has no " + key, "add it to the CPU file"};
        if (found->second >= least && found->second <= most) return found->second;
        throw Error{key + " lies outside " + text_of(least) + " to " + text_of(most), "correct it in the CPU file"};
    };
    const auto ticks = [](double cycles) { return static_cast<Ticks>(std::llround(cycles * ticks_per_cycle)); };
    const auto cycles = [&](const std::string& name) { return number(name, 0, most_cycles); };
    const auto time = [&](const std::string& name) { return ticks(cycles(name)); };
    const auto interval = [&](const std::string& name, double amount = 1) {
        return ticks(amount / number(name, 0.01, 256));
    };
    const auto count = [&](const std::string& name, U32 least, U32 most) {
        return static_cast<U32>(std::lround(number(name, least, most)));
    };
    const double line = plan.caches.l1d.value().line_bytes;
    const Ticks from_memory = interval("memory_bandwidth", line);
    const Ticks set_load = time("set_load");
    const auto beyond = [](Ticks part, Ticks whole) { return whole - std::min(part, whole); };
    // Contiguous pages stand for huge ones, which the TLBs seldom miss.
    const bool translates = plan.pages == Pages::scattered;
    constexpr U32 most_queued = TimingParameters::most_queued - 1;
    return {.instruction_interval = interval("width"),
            .load_interval = interval("loads_per_cycle"),
            .vector_load_interval = interval("vector_loads_per_cycle"),
            .store_interval = interval("stores_per_cycle"),
            .jump_interval = interval("jumps_per_cycle"),
            .copied_byte_interval = interval("copied_bytes_per_cycle"),
            .unit_latency = {0, ticks_per_cycle, time("multiply"), time("vector"), time("float_add"),
                             time("float_multiply"), time("atomic"), time("divide"), time("float_divide")},
            .vector_interval = interval("vectors_per_cycle"),
            .divide_interval = interval("divides_per_cycle"),
            .mispredict = ticks(number("mispredict", 1, most_cycles)),
            .replay = time("replay"),
            .fetch_ahead = time("fetch_ahead"),
            .forwarding = time("forwarding"),
            .renaming = time("renaming"),
            .window = count("window", 32, TimingParameters::most_window),
            .store_buffer = count("store_buffer", 1, most_queued),
            .latency = {time("latency.l1d"), time("latency.l2"), time("latency.llc"), time("latency.memory")},
            .read_interval = {0, interval("l2_bandwidth", line), interval("llc_bandwidth", line), from_memory},
            .write_back_interval = {0, 0, 0, beyond(from_memory, interval("memory_write_bandwidth", line))},
            .set_load_interval = set_load,
            .set_write_back_interval = beyond(set_load, time("set_store")),
            .l2_lifetime_cycles = static_cast<U64>(number("l2_lifetime", 0, 1e12)),
            .llc_lifetime_cycles = static_cast<U64>(number("llc_lifetime", 0, 1e12)),
            .outstanding_misses = count("outstanding_misses", 1, most_queued),
            .prefetch_stride_bytes = count("prefetch_stride", 0, 1U << 30),
            .stream_depth = count("stream_depth", 0, most_queued),
            .stride_depth = count("stride_depth", 0, most_queued),
            .next_line_gain =
                ticks(number("next_line", 0, 1) * std::max(0.0, cycles("latency.memory") - cycles("latency.l2"))),
            .next_line_reach = count("next_line_reach", 0, TimingParameters::most_reach),
            .transfer = time("transfer"),
            .tenure = time("tenure"),
            .tlb_hit = translates ? time("tlb_hit") : 0,
            .walk = translates ? time("walk") : 0,
            .walk_interval = translates ? interval("walkers", cycles("walk")) : 0,
            .first_tlb_entries = count("first_tlb_entries", 1, TimingParameters::most_tlb_entries),
            .tlb_entries = count("tlb_entries", 1, TimingParameters::most_tlb_entries)};
}

}  // namespace countersign::sim
