#include "host.hpp"

#include "events.hpp"
#include "support/files.hpp"
#include "support/machine.hpp"
#include "support/pmus.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#include <x86intrin.h>
#endif

#include <chrono>
#include <cstring>
#include <set>
#include <thread>

namespace countersign {
namespace {

std::optional<double> measured_tsc_hz() {
#if defined(__x86_64__)
    const auto start = std::chrono::steady_clock::now();
    const std::uint64_t start_ticks = __rdtsc();
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
    const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - start;
    return static_cast<double>(__rdtsc() - start_ticks) / waited.count();
#else
    return std::nullopt;
#endif
}

std::optional<std::uint32_t> counters_by_cpuid() {
#if defined(__x86_64__)
    constexpr unsigned performance_monitoring_leaf = 0xa;
    std::array<unsigned, 4> words{};
    __get_cpuid(performance_monitoring_leaf, words.data(), &words[1], &words[2], &words[3]);
    if (const unsigned counters = words[0] >> 8U & 255U; counters > 0) return counters;
#endif
    return std::nullopt;
}

/// AMD's and Arm's drivers tell only by refusing a larger group. This one is never started.
std::optional<std::uint32_t> counters_by_trial() {
    perf_event_attr attributes = user_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
    std::vector<Descriptor> group;
    while (group.size() < most_counters) {
        // Arm's driver overlooks a disabled leader, unless it waits for an `exec`.
        attributes.disabled = attributes.enable_on_exec = group.empty();
        Descriptor event = open_event(attributes, 0, -1, group.empty() ? -1 : group.front().get());
        if (!event) return errno == EINVAL && !group.empty() ? std::optional{group.size()} : std::nullopt;
        group.push_back(std::move(event));
    }
    return std::nullopt;
}

/// Only Arm's kernel has this file.
std::optional<CpuIdentity> arm_identity() {
    const auto text = first_line_of("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1");
    if (!text) return std::nullopt;
    const auto midr = static_cast<std::uint32_t>(std::stoull(*text, nullptr, 16));
    return CpuIdentity{.implementer = midr >> 24U, .part = midr >> 4U & 0xfffU};
}

}  // namespace

CpuIdentity host_identity() {
    if (const std::optional<CpuIdentity> arm = arm_identity()) return *arm;
    CpuIdentity identity;
#if defined(__x86_64__)
    std::array<unsigned, 3> vendor{};
    unsigned signature = 0;
    __cpuid(0, signature, vendor[0], vendor[2], vendor[1]);
    identity.vendor.resize(sizeof vendor);
    std::memcpy(identity.vendor.data(), vendor.data(), sizeof vendor);
    __cpuid(1, signature, vendor[0], vendor[1], vendor[2]);
    identity.stepping = signature & 15U;
    identity.model = signature >> 4U & 15U;
    identity.family = signature >> 8U & 15U;
    if (identity.family >= 6) identity.model |= (signature >> 16U & 15U) << 4U;
    if (identity.family == 15) identity.family += signature >> 20U & 255U;
#endif
    return identity;
}

PmuState host_pmu_state() {
    PmuState state{.smt = first_line_of("/sys/devices/system/cpu/smt/active") == "1",
                   .watchdog = first_line_of("/proc/sys/kernel/nmi_watchdog") == "1",
                   .counters = counters_by_cpuid(),
                   // Arm opens any code, and its guests cannot tell that they are guests.
                   .may_filter = under_hypervisor() || arm_identity()};
    if (!state.counters) state.counters = counters_by_trial();
    for (const CorePmu& pmu : core_pmus()) state.pmus.push_back(pmu.name);
    return state;
}

std::vector<std::string> machine_constant_names() {
    return {"machine.smt",     "machine.threads_per_core", "machine.cpus",
            "machine.sockets", "machine.cores_per_socket", "machine.tsc_frequency"};
}

std::optional<double> machine_constant(const std::string& name, const PmuState& pmu) {
    if (name == "machine.smt") return pmu.smt ? 1 : 0;
    if (name == "machine.tsc_frequency") return measured_tsc_hz();
    const auto siblings = first_line_of("/sys/devices/system/cpu/cpu0/topology/thread_siblings_list");
    const auto threads = static_cast<double>(pmu.smt && siblings ? parse_cpu_list(*siblings).size() : 1);
    if (name == "machine.threads_per_core") return threads;

    const std::map<int, int> socket_of_cpu = host_sockets();
    std::set<int> sockets;
    for (const auto& [cpu, socket] : socket_of_cpu) sockets.insert(socket);
    if (sockets.empty()) return std::nullopt;
    const auto cpus = static_cast<double>(socket_of_cpu.size());
    if (name == "machine.cpus") return cpus;
    if (name == "machine.sockets") return static_cast<double>(sockets.size());
    return cpus / threads / static_cast<double>(sockets.size());
}

}  // namespace countersign
