// Runs PAPI where a crash or a hang harms nobody.
//   check                        whether PAPI counts here
//   silent NAME...               those of these events that read 0 for known work
//   try PRIVILEGE NAME...        whether it takes these events
//   encode NAME                  the registers' values for a preset or a native event
//   count PRIVILEGE PID NAME...  attaches, and answers each line with count, enabled and running time per event

#include "event_set.hpp"
#include "support/affinity.hpp"
#include "support/helper_process.hpp"
#include "support/pmu_checks.hpp"

#include <papi.h>
#include <perfmon/pfmlib.h>

#include <algorithm>

namespace countersign::papi {
namespace {

using Words = std::vector<std::string>;

Words silent_among(std::span<const std::string> names) {
    // The kernel gives an event that names no type of core, as PAPI's do not, to the big cores alone.
    if (const auto big = std::ranges::find(core_pmus(), PERF_TYPE_RAW, &CorePmu::type); big != core_pmus().end())
        confine_to(big->cpus);
    Words silent;
    // One at a time, since a preset may take several counters.
    for (const std::string& name : names) {
        EventSet set{Privilege::user};
        set.add(name);
        set.start();
        const auto is_silent_after = [&](void (*work)()) {
            work();
            return set.read() && set.counts().front() == 0;
        };
        if (is_silent_after(do_brief_known_work) && is_silent_after(do_known_work)) silent.push_back(name);
    }
    return silent;
}

Words check() {
    if (!silent_among(std::array{event_name({.name = "instructions"})}).empty()) throw Error{dead_counters("PAPI")};
    return {};
}

Words try_events(Privilege privilege, std::span<const std::string> names) {
    EventSet set{privilege};
    for (const std::string& name : names) set.add_if_it_fits(name);
    set.start();
    return {};
}

/// The native events that `name` is made of.
Words natives_of(const std::string& name) {
    if (!name.starts_with("PAPI_")) return {name};
    int code = 0;
    PAPI_event_info_t info{};
    if (PAPI_event_name_to_code(name.c_str(), &code) != PAPI_OK || PAPI_get_event_info(code, &info) != PAPI_OK ||
        info.count == 0)
        throw Error{"PAPI has no " + name + " for this CPU"};
    return {info.name, info.name + info.count};
}

Words encode(const std::string& name) {
    initialise();
    const Words natives = natives_of(name);
    pfm_pmu_encode_arg_t encoded{.size = sizeof encoded};
    if (natives.size() > 1 || pfm_initialize() != PFM_SUCCESS ||
        pfm_get_os_event_encoding(natives.front().c_str(), PFM_PLM3, PFM_OS_NONE, &encoded) != PFM_SUCCESS)
        return {};
    return {std::to_string(encoded.codes[0]), std::to_string(encoded.count > 1 ? encoded.codes[1] : 0)};
}

/// PAPI scales a multiplexed count without saying so, and gives 0 for one that never ran. Its descriptors have the
/// times. They ascend in the order of the set's native events.
std::vector<Tally> times_of_open_events() {
    std::vector<Tally> times;
    for (const int descriptor : open_perf_events())
        if (Tally tally; ::read(descriptor, &tally, sizeof tally) == sizeof tally) times.push_back(tally);
    return times;
}

/// PAPI rounds its factor down to whole percent.
std::uint64_t unscaled(long long count, const Tally& times) {
    const auto scaled = static_cast<std::uint64_t>(std::max(0LL, count));
    return times.running_share() == 1 || times.running_ns == 0
               ? scaled
               : scaled * 100 / (times.enabled_ns * 100 / times.running_ns);
}

/// `has_sums` says whether some preset is made of several native events.
Words totals_of(EventSet& set, bool has_sums) {
    const bool readable = set.read();
    const std::vector<Tally> natives = times_of_open_events();
    if (!readable || natives.empty()) throw Error{"PAPI cannot read its counters", "use -b perf_event"};
    // Two presets may also share a native event. Where the events cannot be told apart, all get the lowest share.
    const bool is_one_to_one = !has_sums && natives.size() == set.counts().size();
    Words words;
    for (std::size_t i = 0; i < set.counts().size(); ++i) {
        Tally tally = is_one_to_one ? natives[i] : std::ranges::min(natives, {}, &Tally::running_share);
        if (!is_one_to_one || tally.running_share() == 1) tally.count = unscaled(set.counts()[i], tally);
        words.insert(words.end(),
                     {std::to_string(tally.count), std::to_string(tally.enabled_ns), std::to_string(tally.running_ns)});
    }
    return words;
}

Words count(LineChannel& channel, Privilege privilege, pid_t pid, std::span<const std::string> names) {
    EventSet set{privilege};
    set.attach(pid);
    for (const std::string& name : names) set.add(name);
    const bool has_sums =
        std::ranges::any_of(names, [](const std::string& name) { return natives_of(name).size() > 1; });
    set.start();
    ::alarm(0);
    channel.send(Reply{});
    while (channel.receive(std::chrono::milliseconds{-1})) channel.send(Reply{.words = totals_of(set, has_sums)});
    return {};
}

Words serve(LineChannel& channel, const Words& arguments) {
    const std::string& mode = arguments.at(1);
    if (mode == "check") return check();
    if (mode == "silent") return silent_among(std::span{arguments}.subspan(2));
    if (mode == "encode") return encode(arguments.at(2));
    const Privilege privilege = enum_named<Privilege>(arguments.at(2)).value();
    if (mode == "try") return try_events(privilege, std::span{arguments}.subspan(3));
    const pid_t pid = std::stoi(arguments.at(3));
    return count(channel, privilege, pid, std::span{arguments}.subspan(4));
}

}  // namespace
}  // namespace countersign::papi

int main(int argc, char** argv) {
    countersign::serve_as_helper([&](auto& channel) { return countersign::papi::serve(channel, {argv, argv + argc}); });
}
