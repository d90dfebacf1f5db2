#include "topology.hpp"

#include <countersign/error.hpp>

#include <hwloc.h>

#include <algorithm>
#include <memory>

namespace countersign {
namespace {

std::optional<CacheGeometry> claimed_geometry(const hwloc_obj* cache) {
    const auto& claim = cache->attr->cache;
    if (claim.linesize == 0 || claim.associativity == 0) return std::nullopt;
    const bool is_fully_associative = claim.associativity < 0;
    CacheGeometry geometry{
        claim.size,
        static_cast<std::uint32_t>(is_fully_associative ? claim.size / claim.linesize
                                                        : static_cast<unsigned>(claim.associativity)),
        claim.linesize};
    if (geometry.ways == 0 || geometry.sets() == 0) return std::nullopt;
    geometry.size_bytes = geometry.sets() * geometry.ways * geometry.line_bytes;
    return geometry;
}

}  // namespace

void countersign_read_topology(HostTopology& host) {
    hwloc_topology_t topology = nullptr;
    if (hwloc_topology_init(&topology) != 0) throw os_error("cannot read the machine's topology", errno);
    const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner{topology, hwloc_topology_destroy};
    // CPUID can be made up by a hypervisor, and asking it means hopping over every CPU. The kernel's view is enough.
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    hwloc_topology_set_icache_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_ALL);
    if (hwloc_topology_load(topology) != 0)
        throw os_error("cannot read the machine's topology", errno, "give every level with --cache");

    for (hwloc_obj_t part = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, 0); part != nullptr; part = part->parent) {
        if (part->type == HWLOC_OBJ_L1ICACHE) host.caches.l1i = claimed_geometry(part);
        if (part->type == HWLOC_OBJ_L1CACHE) host.caches.l1d = claimed_geometry(part);
        if (part->type == HWLOC_OBJ_L2CACHE) host.caches.l2 = claimed_geometry(part);
        if (part->type == HWLOC_OBJ_L3CACHE) host.caches.llc = claimed_geometry(part);
    }
    host.last_level_count = std::max(1, hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_L3CACHE));
    for (hwloc_obj_t cpu = nullptr; (cpu = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, cpu)) != nullptr;) {
        const hwloc_obj* package = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_PACKAGE, cpu);
        host.sockets[static_cast<int>(cpu->os_index)] =
            package != nullptr ? static_cast<int>(package->logical_index) : 0;
    }
}

}  // namespace countersign
