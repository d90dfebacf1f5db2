#include "cpu_file.hpp"

#include "host.hpp"
#include "reading.hpp"

namespace countersign {

CpuFile::CpuFile(std::string file_path, std::size_t folder_index) : path{std::move(file_path)}, folder{folder_index} {
    try {
        const Yaml head = Yaml::load_head(path);
        head.allow_keys(cpu_file_keys);
        if (const Yaml* match = head.find("match")) matches = read_matches(*match);
        extends = head.text_at("extends");
        name = head.at("cpu").text();
    } catch (const Error& error) {
        fault = error;
    }
}

std::optional<int> CpuFile::fit(const CpuIdentity& identity) const {
    std::optional<int> best;
    for (const CpuMatch& match : matches)
        if (fits(match, identity)) best = std::max(best.value_or(0), narrowness(match));
    return best;
}

}  // namespace countersign
