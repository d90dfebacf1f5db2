#include "core_types.hpp"

namespace countersign {

bool is_core_type(std::string_view pmu) { return pmu.starts_with("cpu_"); }

std::set<std::string> core_types_in(std::span<const SavedCount> counts) {
    std::set<std::string> types;
    for (const SavedCount& count : counts)
        if (!count.region)
            if (const EventSpelling spelling{count.event}; is_core_type(spelling.pmu)) types.insert(spelling.pmu);
    return types;
}

std::set<std::string> core_types_of(const CpuDescription& cpu) {
    std::set<std::string> types;
    for (const CoreType& type : cpu.core_types)
        if (!type.pmu.empty()) types.insert(type.pmu);
    return types;
}

CpuDescription with_core_types(CpuDescription cpu, const std::vector<std::string>& types) {
    const std::set<std::string> own = core_types_of(cpu);
    const CoreType model = cpu.core_types.back();
    if (own.empty() && !types.empty()) cpu.core_types.clear();
    for (const std::string& pmu : types)
        if (!own.contains(pmu)) cpu.core_types.emplace_back(model).pmu = pmu;
    return cpu;
}

}  // namespace countersign
