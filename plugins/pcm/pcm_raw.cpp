#include "pcm_raw.hpp"

#include "support/default_backends.hpp"
#include "support/numbers.hpp"
#include "support/pmu_checks.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <array>
#include <sstream>

namespace countersign::pcm {
namespace {

/// In the order of the fixed counters.
constexpr std::array fixed_rows{"InstructionsRetired", "Cycles", "RefCycles"};

constexpr const char* use_newer_pcm = "use PCM 202302 or later";

std::optional<std::size_t> fixed_counter_of(const Counter& counter) {
    if (counter.encoding) return counter.encoding->fixed;
    if (counter.name == "instructions") return 0;
    if (counter.name == "cycles") return 1;
    return std::nullopt;
}

std::string find_pcm_raw() {
    // Debian puts it where only root's PATH leads.
    for (const std::string& folder : split(environment_variable("PATH") + ":/usr/local/sbin:/usr/sbin", ':'))
        if (std::string path = folder + "/pcm-raw"; ::access(path.c_str(), X_OK) == 0) return path;
    throw Error{"pcm-raw is not installed", "install Intel PCM (Debian's package pcm), or add it to PATH"};
}

std::vector<std::string> row_names_of(std::span<const Counter> counters) {
    std::vector<std::string> names;
    for (const Counter& counter : counters)
        names.push_back(is_fixed(counter) ? fixed_rows.at(*fixed_counter_of(counter))
                                          : "event" + std::to_string(names.size()));
    return names;
}

/// PCM takes the extra register's value from the first event, whichever event uses it.
std::uint64_t shared_config1(std::span<const Counter> counters) {
    std::uint64_t shared = 0;
    for (const Counter& counter : counters) {
        if (!counter.encoding || counter.encoding->config1 == 0) continue;
        if (shared != 0 && shared != counter.encoding->config1)
            throw Error{"PCM can set only one offcore or latency register in a run",
                        "count " + counter.name + " in a run of its own"};
        shared = counter.encoding->config1;
    }
    return shared;
}

std::vector<std::string> command_for(pid_t pid, std::span<const Counter> counters) {
    // Every 10 ms, one flushed row per event. Each 2 turns on a fixed counter, in user space.
    std::vector<std::string> command{find_pcm_raw(), "0.01", "-pid", std::to_string(pid),
                                     "-f",           "-tr",  "-e",   "core/fixed,config=0x222"};
    const std::vector<std::string> names = row_names_of(counters);
    const std::uint64_t config1 = shared_config1(counters);
    for (std::size_t i = 0; i < counters.size(); ++i) {
        if (is_fixed(counters[i])) continue;
        std::ostringstream event;
        event.imbue(std::locale::classic());
        event << std::hex << "core/config=0x" << counters[i].encoding.value().config;
        // Two offcore registers, load latency and front end: PCM picks among them by the event's code.
        for (int extra = 1; config1 != 0 && extra <= 4; ++extra) event << ",config" << extra << "=0x" << config1;
        command.insert(command.end(), {"-e", event.str() + ",name=" + names[i]});
    }
    return command;
}

/// Only through perf_event, and without changing the machine: PCM would turn the NMI watchdog off, and make a resctrl
/// group for each CPU. If quiet, it would not name the CPU's model.
const std::map<std::string, std::string> pcm_environment{
    {"PCM_NO_MSR", "1"}, {"PCM_NO_PERF", "0"}, {"PCM_KEEP_NMI_WATCHDOG", "1"},
    {"PCM_NO_RDT", "1"}, {"PCM_QUIET", "0"},   {"LC_ALL", "C"}};

/// "PCM Error", in lower case, is only a warning.
bool is_error(std::string_view line) {
    constexpr std::array starts{"ERROR", "Error", "PCM ERROR", "Linux Perf: Error"};
    return std::ranges::any_of(starts, [&](const char* start) { return line.starts_with(start); });
}

}  // namespace

bool is_fixed(const Counter& counter) {
    return fixed_counter_of(counter).value_or(fixed_rows.size()) < fixed_rows.size();
}

PcmRaw::PcmRaw(pid_t pid, std::span<const Counter> counters)
    : row_names_{row_names_of(counters)},
      process_{"pcm-raw", command_for(pid, counters), pcm_environment},
      last_row_name_{fixed_rows.back()} {
    for (std::size_t i = 0; i < counters.size(); ++i)
        if (!is_fixed(counters[i])) last_row_name_ = row_names_[i];
    take_samples(1);
}

// It ignores its stdin, and has changed nothing that needs undoing. If we are killed instead, SIGPIPE ends it.
PcmRaw::~PcmRaw() { process_.kill(); }

std::vector<Tally> PcmRaw::totals() {
    // Between calls it soon blocks on the full channel, which only makes one interval longer.
    while (take_row(std::chrono::milliseconds{0})) {
    }
    // The next sample may have been taken already.
    take_samples(2);
    std::vector<Tally> tallies;
    for (const std::string& name : row_names_) {
        if (!totals_.contains(name)) throw Error{"pcm-raw printed no row " + name, use_newer_pcm};
        tallies.push_back({totals_.at(name)});
    }
    return tallies;
}

unsigned PcmRaw::cpu_model() const {
    for (const std::string& line : split(process_.diagnostics(), '\n'))
        if (line.starts_with("CPU model number")) return std::stoul(split(line, ':').back());
    return 0;
}

void PcmRaw::take_samples(std::uint64_t count) {
    for (const std::uint64_t wanted = samples_ + count; samples_ < wanted;)
        if (!take_row(helper_timeout)) throw Error{why_ended()};
}

/// A row is "date,time,name,ms,ticks" and one interval's count on each CPU.
bool PcmRaw::take_row(std::chrono::milliseconds timeout) {
    const std::optional<std::string> line = process_.channel().receive(timeout);
    if (!line) return false;
    const std::vector<std::string> cells = split(*line, ',');
    constexpr std::size_t name_cell = 2;
    constexpr std::size_t first_count_cell = 5;
    for (std::size_t i = first_count_cell; i < cells.size(); ++i) {
        const std::optional count = number_in<std::uint64_t>(cells[i]);
        if (!count)
            throw Error{"pcm-raw printed '" + printable(cells[i]) + "' in place of a count", "use another backend"};
        totals_[cells[name_cell]] += *count;
    }
    if (cells.size() > first_count_cell && cells[name_cell] == last_row_name_) ++samples_;
    return true;
}

/// Its last line blames MSR access, whatever the cause.
Obstacle PcmRaw::why_ended() {
    Obstacle silence = process_.why_silent();
    const std::string said = process_.diagnostics();
    const auto says = [&](std::string_view text) { return said.find(text) != std::string::npos; };
    if (says("unknown command-line option: \"-pid\"")) return {"this PCM cannot follow a process", use_newer_pcm};
    if (says("unsupported processor"))
        return {"PCM does not support this processor", "try a newer PCM, or use -b perf_event or -b simulator"};
    // As on every client CPU from Alder Lake on, even one without small cores.
    if (says("can not use perf driver"))
        return {"PCM will not use perf_event on this processor, so it cannot follow a process", "use -b perf_event"};
    if (says("vPMU is not enabled") || says("At most 0 events") || says("INST_RETIRED, error: No such file"))
        return no_pmu("PCM");
    // It looks for the accelerators of Sapphire Rapids and later Xeons, and does not catch the failure.
    if (says("Can't open MCFG table") && says("terminate called"))
        return {"this PCM aborts on this processor when it cannot read ACPI's MCFG table",
                "run as root, or use PCM 202604 or later, or -b perf_event"};
    if (says("Permission denied"))
        return or_simulate("PCM may not open counters",
                           "check kernel.perf_event_paranoid (at most 2) and the security policy");
    if (says("Too many open files")) return {"PCM opens a file per event and CPU", "raise `ulimit -n`"};
    for (const std::string& line : split(said, '\n'))
        if (is_error(line)) return {"pcm-raw says \"" + printable(line.substr(0, 200)) + '"', silence.remedy};
    return silence;
}

}  // namespace countersign::pcm
