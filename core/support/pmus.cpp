#include "pmus.hpp"

#include "machine.hpp"

#include <sys/syscall.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <filesystem>

namespace countersign {
namespace {

constexpr const char* pmu_folder = "/sys/bus/event_source/devices/";

std::vector<CorePmu> read_core_pmus() {
    std::vector<CorePmu> pmus;
    // A server has hundreds of others, which this saves looking at.
    if (pmu_file("cpu/type")) return pmus;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator{pmu_folder, ignored}) {
        const std::string name = entry.path().filename();
        const std::string cpus = pmu_file(name + "/cpus").value_or("");
        if (cpus.empty()) continue;
        if (const std::optional<std::string> type = pmu_file(name + "/type"))
            pmus.push_back({name, static_cast<std::uint32_t>(std::stoul(*type)), parse_cpu_list(cpus)});
    }
    std::ranges::sort(pmus, {}, &CorePmu::type);
    return pmus;
}

}  // namespace

const std::vector<CorePmu>& core_pmus() {
    // Never destroyed: exit handlers may still open counters.
    static const auto& pmus = *new std::vector<CorePmu>{read_core_pmus()};
    return pmus;
}

const CorePmu* core_pmu_named(std::string_view name) {
    const auto found = std::ranges::find(core_pmus(), name, &CorePmu::name);
    return found != core_pmus().end() ? &*found : nullptr;
}

std::optional<std::string> pmu_file(const std::string& path) { return first_line_of(pmu_folder + path); }

std::vector<int> online_cpus() {
    const std::optional<std::string> list = first_line_of("/sys/devices/system/cpu/online");
    return parse_cpu_list(list ? *list : "0-" + std::to_string(::get_nprocs() - 1));
}

perf_event_attr user_event(std::uint32_t type, std::uint64_t config) {
    perf_event_attr attributes{};
    attributes.type = type;
    attributes.size = sizeof attributes;
    attributes.config = config;
    attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attributes.exclude_kernel = attributes.exclude_hv = 1;
    return attributes;
}

Descriptor open_event(const perf_event_attr& attributes, pid_t pid, int cpu, int leader) {
    return Descriptor{
        static_cast<int>(::syscall(SYS_perf_event_open, &attributes, pid, cpu, leader, PERF_FLAG_FD_CLOEXEC))};
}

std::set<int> open_perf_events() {
    std::set<int> descriptors;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator{"/proc/self/fd"})
        if (std::filesystem::read_symlink(entry, ignored) == "anon_inode:[perf_event]")
            descriptors.insert(std::stoi(entry.path().filename()));
    return descriptors;
}

std::optional<Tally> tally_of(const Descriptor& event) {
    Tally tally;
    return ::read(event.get(), &tally, sizeof tally) == sizeof tally ? std::optional{tally} : std::nullopt;
}

}  // namespace countersign
