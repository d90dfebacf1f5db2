#include "inputs.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"
#include "support/text_file.hpp"

#include <fmt/core.h>
#include <regex.h>

#include <algorithm>
#include <list>
#include <set>

namespace countersign::importing {
namespace {

/// A POSIX regular expression that must fit a whole text, as perf reads them.
class ProcessorPattern {
public:
    explicit ProcessorPattern(const std::string& text) {
        if (regcomp(&compiled_, ("^(" + text + ")$").c_str(), REG_EXTENDED | REG_NOSUB) != 0)
            throw Error{"'" + text + "' in mapfile.csv is no regular expression", "correct it"};
    }
    ProcessorPattern(const ProcessorPattern&) = delete;
    ProcessorPattern& operator=(const ProcessorPattern&) = delete;
    ~ProcessorPattern() { regfree(&compiled_); }

    [[nodiscard]] bool fits(const std::string& text) const {
        return regexec(&compiled_, text.c_str(), 0, nullptr, 0) == 0;
    }

private:
    regex_t compiled_{};
};

void add_number(CpuMatch::Ranges& ranges, std::uint32_t number) {
    if (!ranges.empty() && ranges.back().second + 1 == number)
        ranges.back().second = number;
    else
        ranges.emplace_back(number, number);
}

/// Tries every model and stepping of one family, and makes a match of the models that share their steppings.
void add_family(std::vector<CpuMatch>& matches, const std::string& vendor, std::uint32_t family,
                const std::list<ProcessorPattern>& wanted, const std::list<ProcessorPattern>& excluded) {
    constexpr std::uint32_t models = 256;
    constexpr std::uint32_t steppings = 16;
    std::map<CpuMatch::Ranges, CpuMatch::Ranges> models_by_steppings;
    for (std::uint32_t model = 0; model < models; ++model) {
        const std::string name = fmt::format("{}-{}-{:X}", vendor, family, model);
        CpuMatch::Ranges fitting;
        for (std::uint32_t stepping = 0; stepping < steppings; ++stepping) {
            const std::string full_name = fmt::format("{}-{:X}", name, stepping);
            const auto fits = [&](const ProcessorPattern& pattern) {
                return pattern.fits(name) || pattern.fits(full_name);
            };
            if (std::ranges::any_of(wanted, fits) && std::ranges::none_of(excluded, fits))
                add_number(fitting, stepping);
        }
        if (fitting.empty()) continue;
        if (fitting == CpuMatch::Ranges{{0, steppings - 1}}) fitting.clear();
        add_number(models_by_steppings[fitting], model);
    }
    for (const auto& [fitting, numbers] : models_by_steppings)
        matches.push_back({.vendor = vendor, .families = {{family, family}}, .models = numbers, .steppings = fitting});
}

std::vector<MapRow> read_mapfile(const std::filesystem::path& path) {
    static const std::map<std::string, std::string> pmus{
        {"core", "cpu_core"}, {"atom", "cpu_atom"}, {"lowpower_atom", "cpu_lowpower"}};
    const std::string text = read_text_file(path, largest_input_bytes);
    std::vector<MapRow> rows;
    for (const std::string_view line : lines_of(text)) {
        const auto cells = split(line, ',');
        if (cells.size() < 4 || line.starts_with('#') || cells[0] == "Family-model") continue;
        const auto pmu = cells.size() > 4 ? pmus.find(lower_case(cells.back())) : pmus.end();
        rows.push_back({.processors = cells[0],
                        .folder = path.parent_path(),
                        .target = path.parent_path() / std::filesystem::path{cells[2]}.relative_path(),
                        .type = cells[3],
                        .pmu = pmu != pmus.end() ? pmu->second : ""});
    }
    return rows;
}

}  // namespace

std::vector<MapRow> nearest_mapfile(std::span<const InputFile> files) {
    for (const InputFile& file : files)
        if (file.path.extension() == ".csv") return read_mapfile(file.path);
    std::filesystem::path folder = files.front().path;
    for (int level = 0; level < 3; ++level) {
        folder = folder.parent_path();
        std::error_code ignored;
        if (exists(folder / "mapfile.csv", ignored)) return read_mapfile(folder / "mapfile.csv");
    }
    return {};
}

CpuMatch arm_core(std::uint64_t id) {
    const auto implementer = static_cast<std::uint32_t>(id >> 24U & 0xffU);
    const auto part = static_cast<std::uint32_t>(id >> 4U & 0xfffU);
    return {.implementers = {{implementer, implementer}}, .parts = {{part, part}}};
}

std::vector<CpuMatch> matches_of(std::span<const std::string> patterns, std::span<const std::string> excluded) {
    std::vector<CpuMatch> matches;
    std::set<std::pair<std::string, std::uint32_t>> families;
    for (const std::string& pattern : patterns) {
        const auto parts = split(pattern, '-');
        if (const auto id = whole_number_in(pattern)) {
            matches.push_back(arm_core(*id));
        } else if (const auto family = parts.size() > 2 ? whole_number_in(parts[1]) : std::nullopt) {
            families.emplace(parts[0], *family);
        }
    }
    if (families.empty()) return matches;
    const std::list<ProcessorPattern> wanted{patterns.begin(), patterns.end()};
    const std::list<ProcessorPattern> unwanted{excluded.begin(), excluded.end()};
    for (const auto& [vendor, family] : families) add_family(matches, vendor, family, wanted, unwanted);
    return matches;
}

}  // namespace countersign::importing
