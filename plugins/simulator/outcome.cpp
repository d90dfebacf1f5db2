#include "outcome.hpp"

#include "support/text.hpp"
#include "support/valgrind_checks.hpp"

#include <algorithm>
#include <fstream>
#include <set>

namespace countersign::sim {
namespace {

std::string text_of(const Text& text) { return {text.begin(), std::find(text.begin(), text.end(), '\0')}; }

std::string counted(U64 count, const std::string& one, const std::string& many) {
    return std::to_string(count) + ' ' + (count == 1 ? one : many);
}

/// The most that Valgrind offers to a program that chooses its code at run time.
std::string instruction_set() {
    if (__builtin_cpu_supports("avx2")) return "x86-64-v3";
    return __builtin_cpu_supports("avx") ? "x86-64-v2+avx" : "x86-64-v2";
}

std::string describe_instruction(const std::array<U8, 16>& bytes) {
    constexpr std::string_view prefixes = "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3";
    const auto is_prefix = [&](U8 byte) {
        return (byte & 0xf0) == 0x40 || prefixes.find(static_cast<char>(byte)) != std::string_view::npos;
    };
    const U8* const opcode = std::find_if_not(bytes.begin(), bytes.end() - 4, is_prefix);
    // AVX-512's mask instructions have the older VEX encoding.
    const U8 vex_opcode = *opcode == 0xc5 ? opcode[2] : *opcode == 0xc4 && (opcode[1] & 0x1f) == 1 ? opcode[3] : 0;
    if (*opcode == 0x62 || (vex_opcode & 0xf0) == 0x40 || (vex_opcode & 0xf0) == 0x90) return "an AVX-512 instruction";
    if (*opcode == 0x0f && opcode[1] == 0xae && opcode[2] < 0xc0 && (opcode[2] & 0x30) == 0x30)
        return (opcode[2] & 0x08) != 0 ? "clflushopt" : "clwb";
    if (*opcode == 0x0f && (opcode[1] == 0x38 || opcode[1] == 0x3a) && opcode[2] >= 0xc8 && opcode[2] <= 0xcd)
        return "a SHA instruction";
    std::string text = "the instruction that begins";
    for (const U8 byte : std::span{bytes}.first(6))
        text += {' ', "0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
    return text;
}

/// Throws if Valgrind gave up, and otherwise returns the system calls that it refused.
std::set<std::string> read_log(const std::string& path) {
    constexpr std::string_view refusal = "unhandled amd64-linux syscall: ";
    std::set<std::string> refused;
    std::ifstream log{path};
    for (std::string line; std::getline(log, line);) {
        if (const std::size_t found = line.find(refusal); found != std::string::npos)
            refused.insert(line.substr(found + refusal.size()));
        if (const std::optional<std::string> failure = valgrind_failure(line, log))
            throw Error{Obstacle{"the simulator stopped: " + *failure,
                                 "see whether `valgrind --tool=none` can run this program"}};
    }
    return refused;
}

void add_caveats(const Exchange& seen, std::vector<std::string>& caveats) {
    if (seen.threads_started != 0)
        caveats.emplace_back(
            "the program has several threads, which the simulator runs one at a time, each with its own L1 and L2: "
            "false sharing and other traffic between cores are not seen");
    if (seen.forks != 0)
        caveats.emplace_back("the program has several processes, and each was given a whole last-level cache");
    if (seen.clock_watchers != 0)
        caveats.emplace_back(
            "the program keeps reading the clock: if that decides how much it does, it did less under the simulator, "
            "which is slower; fix its iteration count");
    if (seen.unfinished != 0)
        caveats.push_back(counted(seen.unfinished, "process was", "processes were") +
                          " killed, impossible to load or still running at the end, and counted up to that point" +
                          (seen.attributed != 0 ? " in the totals only" : ""));
    if (seen.unsimulated != 0)
        caveats.push_back(counted(seen.unsimulated, "program", "programs") +
                          " ran outside the simulator, uncounted (setuid, 32-bit, or started as another user): " +
                          text_of(seen.unsimulated_program));
}

}  // namespace

Outcome outcome_of(const EndedRun& run, std::size_t counter_count) {
    const Exchange& seen = run.exchange;
    if (seen.failure[0] != '\0') throw Error{"the simulator stopped: " + text_of(seen.failure)};
    const std::set<std::string> refused = read_log(run.folder + '/' + log_file);
    std::optional<Obstacle> spoiled;
    if (seen.programs_started == 0) {
        if (run.exit_status <= 128)
            throw Error{
                Obstacle{"the simulator could not start " + run.program,
                         "it runs x86-64 programs that are readable, not setuid, and have under 1.3 GiB of static "
                         "data; use -b perf_event for others"}};
        spoiled = Obstacle{"the program was killed before its first instruction", ""};
    }

    Outcome outcome;
    outcome.settings["instruction_set"] = instruction_set();
    if (seen.threads_started != 0) outcome.settings["private_caches"] = "per thread";
    if (seen.clock_watchers != 0) outcome.settings["watches_clock"] = "yes";
    if (seen.model.model_dtlb)
        outcome.settings["dtlb"] =
            std::to_string(seen.model.dtlb.lines()) + " entries, " + std::to_string(seen.model.dtlb.ways) + " ways";
    if (seen.unknown_instructions != 0) {
        const Obstacle unknown{"the program used " + describe_instruction(seen.unknown_instruction) +
                                   ", which the simulator cannot run, and got SIGILL",
                               "build it with -march=x86-64-v3 rather than -march=native"};
        // A program may try an instruction, catch the signal and carry on without it.
        if (seen.fatal_instructions != 0 || run.exit_status != 0) spoiled = unknown;
        outcome.caveats.push_back(unknown.text());
    }
    if (spoiled)
        for (std::size_t i = 0; i < counter_count; ++i) outcome.missing[i] = *spoiled;
    add_caveats(seen, outcome.caveats);
    if (!refused.empty())
        outcome.caveats.push_back("the simulator answered ENOSYS to system calls that it does not know: number " +
                                  joined(std::vector(refused.begin(), refused.end()), ", "));
    return outcome;
}

}  // namespace countersign::sim
