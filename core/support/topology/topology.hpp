#pragma once

#include <countersign/geometry.hpp>

#include <map>

// All use of hwloc. It is a library of its own, so that commands which need no topology start sooner.
namespace countersign {

struct HostTopology {
    Caches caches;
    int last_level_count = 1;
    std::map<int, int> sockets;
};

extern "C" COUNTERSIGN_API void countersign_read_topology(HostTopology& host);

}  // namespace countersign
