// arm_loop MODE ROUNDS: runs a loop whose instructions can be counted on paper.

#include <countersign/counters.hpp>

#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

namespace {

/// Exactly 2 * rounds + 1 instructions.
[[gnu::always_inline]] inline void short_rounds(std::uint64_t rounds) {
    asm volatile("mov x9, %0\n1: subs x9, x9, #1; b.ne 1b" : : "r"(rounds) : "x9", "cc", "memory");
}

/// Exactly 250 * rounds + 1 instructions, of a kind that the emulator runs at no cost.
[[gnu::always_inline]] inline void long_rounds(std::uint64_t rounds) {
    asm volatile("mov x9, %0\n1: .rept 248; nop; .endr; subs x9, x9, #1; b.ne 1b"
                 :
                 : "r"(rounds)
                 : "x9", "cc", "memory");
}

// `noipa` keeps each argument in a register, so that the compiler adds no instruction between the markers.
[[gnu::noipa]] void mark_short(const char* name, std::uint64_t rounds) {
    countersign_region_begin(name);
    short_rounds(rounds);
    countersign_region_end(name);
}

[[gnu::noipa]] void mark_long(const char* name, std::uint64_t rounds) {
    countersign_region_begin(name);
    long_rounds(rounds);
    countersign_region_end(name);
}

[[gnu::noipa]] countersign::Readings count_short(countersign::Counters& counters, std::uint64_t rounds) {
    counters.reset();
    short_rounds(rounds);
    return counters.read();
}

/// Prints what a loop counts across an earlier read, and the cost of a reset and read, and of each further read.
[[gnu::noipa]] void print_costs(countersign_counters* handle, std::uint64_t rounds) {
    countersign_reset(handle);
    countersign_read(handle);
    short_rounds(rounds);
    countersign_read(handle);

    countersign::Counters counters({"instructions"});
    const countersign::Readings first = counters.read();
    const countersign::Readings second = counters.read();
    const double first_cost = first["instructions"].overhead;
    std::printf("%.0f %.0f %.0f\n", countersign_value(handle, "instructions"), first_cost,
                second["instructions"].overhead - first_cost);
}

/// Spends a quarter of the loop's time on system calls, and then runs the loop in the given way.
void run_after_set_up(const std::string& way, std::uint64_t rounds) {
    // The emulator runs one instruction in a nanosecond.
    const auto end = std::chrono::steady_clock::now() + std::chrono::nanoseconds{250 * rounds / 4};
    while (std::chrono::steady_clock::now() < end) ::getppid();

    if (way == "unmarked") return long_rounds(rounds);
    if (way == "thread") return std::thread{mark_long, "loop", rounds}.join();
    if (way == "own-counters") {
        const countersign::Counters counters({"instructions"});
        return long_rounds(rounds);
    }
    mark_long("loop", rounds);
    if (way == "killed") std::raise(SIGKILL);
}

}  // namespace

int main(int /*argc*/, char** argv) {
    const std::string mode = argv[1];
    const std::uint64_t rounds = std::strtoull(argv[2], nullptr, 10);
    if (mode == "markers") {
        for (int call = 0; call < 3; ++call) mark_short("loop", rounds);
    } else if (mode == "long") {
        mark_long("loop", rounds);
    } else if (mode.starts_with("set-up,")) {
        run_after_set_up(mode.substr(mode.find(',') + 1), rounds);
    } else if (mode == "costs") {
        print_costs(countersign_open("instructions", nullptr, 0), rounds);
    } else {
        countersign::Counters counters({"instructions"});
        std::printf("%.0f\n", count_short(counters, rounds)["instructions"].value.value());
    }
}
