#include "machine.hpp"

#include "installed.hpp"
#include "support/topology/topology.hpp"

namespace countersign {
namespace {

constexpr const char* topology_library = "libcountersign_topology.so";

const HostTopology& host_topology() {
    static const HostTopology host = [] {
        HostTopology found;
        load_on_demand<decltype(countersign_read_topology)>(topology_library, "countersign_read_topology")(found);
        return found;
    }();
    return host;
}

}  // namespace

Caches host_caches() { return host_topology().caches; }
int host_last_level_count() { return host_topology().last_level_count; }
std::map<int, int> host_sockets() { return host_topology().sockets; }

std::vector<int> parse_cpu_list(const std::string& text) {
    std::vector<int> cpus;
    load_on_demand<decltype(countersign_parse_cpu_list)>(topology_library, "countersign_parse_cpu_list")(text, cpus);
    return cpus;
}

}  // namespace countersign
