#include "machine.hpp"

#include "installed.hpp"
#include "numbers.hpp"
#include "support/topology/topology.hpp"
#include "text.hpp"

#include <algorithm>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace countersign {
namespace {

const HostTopology& host_topology() {
    static const HostTopology host = [] {
        HostTopology found;
        load_on_demand<decltype(countersign_read_topology)>("libcountersign_topology.so",
                                                            "countersign_read_topology")(found);
        return found;
    }();
    return host;
}

}  // namespace

Caches host_caches() { return host_topology().caches; }
int host_last_level_count() { return host_topology().last_level_count; }
std::map<int, int> host_sockets() { return host_topology().sockets; }

// Not by hwloc, which takes longer to load than a short measurement runs.
std::vector<int> parse_cpu_list(const std::string& text) {
    constexpr int highest_cpu = 99'999;
    const auto refusal = [&] { return Error{"'" + text + "' is not a list of CPUs", "write it as in 0-3,8"}; };
    std::vector<bool> listed;
    for (const std::string& range : split(text, ',')) {
        const int first = number_in<int>(range.substr(0, range.find('-'))).value_or(-1);
        const int last = number_in<int>(range.substr(range.find('-') + 1)).value_or(-1);
        if (first < 0 || last < first || last > highest_cpu) throw refusal();
        listed.resize(std::max<std::size_t>(listed.size(), last + 1));
        std::fill(listed.begin() + first, listed.begin() + last + 1, true);
    }
    std::vector<int> cpus;
    for (int cpu = 0; cpu < std::ssize(listed); ++cpu)
        if (listed[cpu]) cpus.push_back(cpu);
    if (cpus.empty()) throw refusal();
    return cpus;
}

bool under_hypervisor() {
#if defined(__x86_64__)
    // Asked once, since a hypervisor takes microseconds to answer.
    static const bool found = [] {
        unsigned features = 0;
        unsigned ignored = 0;
        constexpr unsigned hypervisor_bit = 1U << 31U;
        return __get_cpuid(1, &ignored, &ignored, &features, &ignored) != 0 && (features & hypervisor_bit) != 0;
    }();
    return found;
#else
    return first_line_of("/sys/hypervisor/type").has_value() ||
           first_line_of("/sys/class/dmi/id/sys_vendor").value_or("") == "QEMU";
#endif
}

}  // namespace countersign
