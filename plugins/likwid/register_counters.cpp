#include "register_counters.hpp"

#include "support/text.hpp"
#include "wraps.hpp"

#include <likwid.h>

namespace countersign::likwid {
namespace {

/// Intel's IA32_PERF_GLOBAL_STATUS and IA32_PERF_GLOBAL_OVF_CTRL.
constexpr off_t overflow_flags = 0x38e;
constexpr off_t overflow_flags_reset = 0x390;

std::optional<std::uint64_t> read_flags(const Descriptor& registers) {
    std::uint64_t flags = 0;
    if (!registers || ::pread(registers.get(), &flags, sizeof flags, overflow_flags) != sizeof flags)
        return std::nullopt;
    return flags;
}

Descriptor open_flags(int cpu) {
    Descriptor registers = open_registers(cpu);
    return read_flags(registers) ? std::move(registers) : Descriptor{};
}

/// The fixed counters' flags are in the upper half.
std::uint64_t flag_of(const std::string& event) {
    const std::string counter = split(event, ':').at(1);
    const unsigned number = counter.back() - '0';
    return std::uint64_t{1} << (counter.starts_with("FIXC") ? 32 + number : number);
}

}  // namespace

std::uint64_t register_range() {
    // LIKWID asks only Intel's CPUs.
    constexpr std::uint32_t usual_bits = 48;
    const std::uint32_t bits = get_cpuInfo()->perf_width_ctr;
    return std::uint64_t{1} << (bits == 0 || bits > 62 ? usual_bits : bits);
}

RegisterCounters::RegisterCounters(EventSet set, std::span<const int> cpus, std::function<void(std::size_t)> on_wrap)
    : RunningCounters{set.events().size(), cpus.size()}, set_{std::move(set)}, on_wrap_{std::move(on_wrap)} {
    for (const std::string& event : set_.events()) all_flags_ |= flags_.emplace_back(flag_of(event));
    for (const int cpu : cpus) cpus_.push_back({cpu});
    set_.start();
}

bool RegisterCounters::sample(int cpu_index) noexcept {
    Cpu& cpu = cpus_[cpu_index];
    if (!cpu.registers) cpu.registers = open_flags(cpu.number);
    const Descriptor& registers = *cpu.registers;
    const std::optional<std::uint64_t> flags = read_flags(registers);
    if (!set_.sample(cpu_index)) return false;
    const auto now = std::chrono::steady_clock::now();
    const std::chrono::nanoseconds elapsed = now - std::exchange(cpu.sampled, now);

    // LIKWID clears the flag of each wrap that it accounts for.
    const std::uint64_t wrapped = flags.value_or(0) & all_flags_;
    const std::uint64_t missed = wrapped == 0 ? 0 : wrapped & read_flags(registers).value_or(0);
    if (missed != 0 && ::pwrite(registers.get(), &missed, sizeof missed, overflow_flags_reset) < 0) return false;

    for (std::size_t event = 0; event < flags_.size(); ++event) {
        Overflow overflow = flags ? Overflow::none : Overflow::unknown;
        if ((wrapped & flags_[event]) != 0) {
            overflow = (missed & flags_[event]) != 0 ? Overflow::missed_by_likwid : Overflow::seen_by_likwid;
            if (on_wrap_) on_wrap_(event);
        }
        Total& total = totals(cpu_index)[event];
        if (const auto increase = true_increase(set_.increase(event, cpu_index), overflow, range_, elapsed))
            total.tally.count += *increase;
        else
            ++total.gaps;
    }
    return true;
}

}  // namespace countersign::likwid
