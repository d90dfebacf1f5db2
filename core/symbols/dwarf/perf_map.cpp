#include "perf_map.hpp"

#include "support/text.hpp"

#include <fstream>
#include <set>

namespace countersign {

void answer_from_perf_map(const std::string& path, std::map<std::uint64_t, std::string>& names) {
    std::set<std::uint64_t> ambiguous;
    std::ifstream map{path};
    for (std::string line; std::getline(map, line);) {
        char* rest = nullptr;
        const std::uint64_t start = std::strtoull(line.c_str(), &rest, 16);
        const std::uint64_t bytes = std::strtoull(rest, &rest, 16);
        const std::string_view name = trimmed(rest);
        for (auto at = names.lower_bound(start); at != names.end() && at->first - start < bytes; ++at) {
            if (!at->second.empty() && at->second != name) ambiguous.insert(at->first);
            at->second = name;
        }
    }
    for (const std::uint64_t address : ambiguous) names[address].clear();
}

}  // namespace countersign
