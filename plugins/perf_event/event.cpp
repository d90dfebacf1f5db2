#include "event.hpp"

#include "support/default_backends.hpp"
#include "support/machine.hpp"
#include "support/text.hpp"

#include <sys/prctl.h>

#include <system_error>

namespace countersign::perf {
namespace {

struct KernelEvent {
    std::string_view name;
    perf_type_id type;
    std::uint64_t config;
};

// The kernel's generic cache events are left out: they mean something else on each CPU.
constexpr std::array<KernelEvent, 7> kernel_events{{
    {"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"branch_misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
    {"task_clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
    {"page_faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
    {"context_switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES},
}};

Obstacle why_denied(int error_number, const perf_event_attr& attributes, pid_t pid) {
    const int level = std::stoi(first_line_of("/proc/sys/kernel/perf_event_paranoid").value_or("2"));
    const int needed = pid == -1 ? 0 : attributes.exclude_kernel != 0 ? 2 : 1;
    const std::array purposes{"counting whole CPUs", "counting the kernel", "counting"};
    // Levels above 2 are Debian's and Ubuntu's own, and know nothing of CAP_PERFMON.
    const std::string capability = level > 2 ? "SYS_ADMIN" : "PERFMON";
    if (error_number == EPERM && ::prctl(PR_GET_SECCOMP) > 0)
        return or_simulate("permission denied: a seccomp filter blocks perf_event_open, as most containers' do",
                           "start the container with --cap-add " + capability);
    if (level > needed && ::geteuid() != 0)
        return {
            "permission denied: kernel.perf_event_paranoid is " + std::to_string(level) + ", and " +
                purposes.at(static_cast<std::size_t>(needed)) + " needs " + std::to_string(needed) + " or less",
            "run `sudo sysctl kernel.perf_event_paranoid=" + std::to_string(needed) + "`, or get CAP_" + capability};
    if (pid > 0 && level <= 2)
        return {"permission denied: process " + std::to_string(pid) +
                    " belongs to another user or forbids tracing, which no kernel.perf_event_paranoid allows",
                "run as its owner, or get CAP_PERFMON"};
    return or_simulate("permission denied, although kernel.perf_event_paranoid is " + std::to_string(level),
                       "ask for CAP_" + capability + " or check the security policy");
}

Obstacle why_unsupported() {
    const perf_event_attr cycles = attributes_of({.name = "cycles"}).front();
    if (open_event(cycles, 0, -1))
        return {"this CPU or kernel does not support the event", "check its encoding in the CPU file"};
    if (under_hypervisor()) return simulate_instead("this virtual machine has no PMU", "give the VM a virtual PMU");
    return simulate_instead("the kernel offers no PMU on this machine");
}

}  // namespace

std::vector<perf_event_attr> attributes_of(const Counter& counter) {
    perf_event_attr attributes = user_event(PERF_TYPE_RAW, 0);
    attributes.exclude_user = counter.privilege == Privilege::kernel;
    attributes.exclude_kernel = counter.privilege == Privilege::user;
    attributes.exclude_hv = attributes.exclude_kernel;

    if (const std::optional<Encoding>& encoding = counter.encoding) {
        if (!encoding->pmu.empty()) {
            const CorePmu* pmu = core_pmu_named(encoding->pmu);
            if (pmu == nullptr) return {};
            attributes.type = pmu->type;
        }
        attributes.config = encoding->config;
        attributes.config1 = encoding->config1;
        if (encoding->sampled_only) {
            // The kernel allows precision only with a period. This is the longest that every counter holds.
            attributes.precise_ip = 1;
            attributes.sample_period = INT32_MAX;
        }
        return {attributes};
    }
    for (const KernelEvent& event : kernel_events) {
        if (event.name != counter.name) continue;
        attributes.type = event.type;
        attributes.config = event.config;
        if (event.type == PERF_TYPE_SOFTWARE || !is_hybrid()) return {attributes};
        std::vector<perf_event_attr> per_core_type;
        for (const CorePmu& pmu : core_pmus())
            per_core_type.emplace_back(attributes).config |= std::uint64_t{pmu.type} << PERF_PMU_TYPE_SHIFT;
        return per_core_type;
    }
    return {};
}

std::optional<Encoding> generic_encoding(const std::string& name) {
    std::optional<Encoding> encoding;
    for (const std::string& term : split(pmu_file("cpu/events/" + name).value_or(""), ',')) {
        if (!term.starts_with("event=") && !term.starts_with("umask=")) return std::nullopt;
        if (!encoding) encoding.emplace();
        const std::uint64_t number = std::stoull(term.substr(term.find('=') + 1), nullptr, 0);
        encoding->config |= term.starts_with("umask=") ? number << 8U : (number & 0xffU) | (number >> 8U << 32U);
    }
    return encoding;
}

perf_event_attr task_timer() { return user_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY); }

std::uint32_t pmu_type_of(const perf_event_attr& attributes) {
    if (attributes.type != PERF_TYPE_HARDWARE) return attributes.type;
    const auto core_type = static_cast<std::uint32_t>(attributes.config >> PERF_PMU_TYPE_SHIFT);
    return core_type != 0 ? core_type : std::uint32_t{PERF_TYPE_RAW};
}

Obstacle why_refused(int error_number, const perf_event_attr& attributes, pid_t pid) {
    switch (error_number) {
        case EACCES:
        case EPERM:
            return why_denied(error_number, attributes, pid);
        case ENOENT:
        case ENODEV:
        case EOPNOTSUPP:
            return why_unsupported();
        case ENOSYS:
            return simulate_instead("this kernel or sandbox has no perf_event_open");
        case EINVAL:
            return {"the kernel rejects the event's encoding", "check it in the CPU file"};
        case EBUSY:
            return {"another program holds the PMU for itself", "stop that profiler"};
        case EMFILE:
            return {"too many open files", "raise the limit with `ulimit -n`"};
        case ESRCH:
            return {"there is no process " + std::to_string(pid), "check the number with `ps`"};
        default:
            return simulate_instead("perf_event_open failed: " + std::generic_category().message(error_number));
    }
}

}  // namespace countersign::perf
