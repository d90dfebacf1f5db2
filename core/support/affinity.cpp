#include "affinity.hpp"

#include <sched.h>

#include <algorithm>

namespace countersign {

std::vector<int> allowed_cpus(pid_t thread) {
    cpu_set_t set{};
    ::sched_getaffinity(thread, sizeof set, &set);
    std::vector<int> cpus;
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu)
        if (CPU_ISSET(cpu, &set)) cpus.push_back(cpu);
    return cpus;
}

bool confine_to(std::span<const int> cpus, pid_t thread) {
    const auto highest = static_cast<std::size_t>(cpus.empty() ? 0 : std::ranges::max(cpus));
    std::vector<cpu_set_t> set(highest / CPU_SETSIZE + 1);
    const std::size_t bytes = set.size() * sizeof(cpu_set_t);
    for (const int cpu : cpus) CPU_SET_S(static_cast<std::size_t>(cpu), bytes, set.data());
    return ::sched_setaffinity(thread, bytes, set.data()) == 0;
}

}  // namespace countersign
