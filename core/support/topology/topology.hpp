#pragma once

#include <countersign/geometry.hpp>

#include <map>
#include <string>
#include <vector>

// All use of hwloc. It is a library of its own, so that commands which need no topology start sooner.
namespace countersign {

struct HostTopology {
    Caches caches;
    int last_level_count = 1;
    std::map<int, int> sockets;
};

extern "C" COUNTERSIGN_API void countersign_read_topology(HostTopology& host);
extern "C" COUNTERSIGN_API void countersign_parse_cpu_list(const std::string& text, std::vector<int>& cpus);

}  // namespace countersign
