#include "config/host.hpp"
#include "draft.hpp"
#include "run/event_names.hpp"
#include "run/formula/formula.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

// The kernel's tools/perf/pmu-events/arch/ARCH/CPU/ folders.
namespace countersign::importing {
namespace {

/// The core type that a record's `Unit` names; nothing for a PMU outside the core.
std::optional<std::string> perf_core_pmu(const Record& record) {
    const std::string& unit = record["Unit"].text;
    if (unit.empty() || unit == "cpu") return "";
    return unit.starts_with("cpu_") ? std::optional{unit} : std::nullopt;
}

/// perf's names hold escapes, '@' and '#', so each is put in backquotes for the formula parser.
std::string with_names_quoted(std::string_view text) {
    const auto is_letter = [](unsigned char letter) {
        return std::isalnum(letter) ||
               std::string_view{"_.:@#\\"}.find(static_cast<char>(letter)) != std::string_view::npos;
    };
    std::string quoted;
    for (std::size_t i = 0; i < text.size();) {
        std::string word;
        for (; i < text.size() && is_letter(text[i]); ++i)
            word += text[i] == '\\' && i + 1 < text.size() ? text[++i] : text[i];
        const bool is_call = trimmed(text.substr(i)).starts_with('(');
        const bool is_syntax = word == "if" || word == "else";
        if (word.empty() && text[i] == '^') throw Error{"it uses perf's exclusive or"};
        if (word.empty())
            quoted += text[i++];
        else if (word == "has_event" || word == "source_count" || word == "strcmp_cpuid_str")
            throw Error{"it calls " + word + ", which only perf can answer"};
        else
            quoted += is_call || is_syntax || word[0] == '.' || std::isdigit(static_cast<unsigned char>(word[0])) != 0
                          ? word
                          : '`' + word + '`';
    }
    return quoted;
}

/// Whether `processors` are the Arm core with this main ID register, in its revision or a later one, as a term of
/// perf's language. Nothing if only some of them are that core.
std::optional<std::string> arm_core_test(std::uint64_t id, std::span<const CpuMatch> processors) {
    const CpuMatch core = arm_core(id);
    const auto is_that_core = [&](const CpuMatch& match) { return overlap(match, core); };
    if (processors.empty()) return std::nullopt;
    if (std::ranges::none_of(processors, is_that_core)) return "0";
    if (!std::ranges::all_of(processors, is_that_core)) return std::nullopt;
    const std::uint64_t revision = (id >> 20U & 0xfU) << 4U | (id & 0xfU);
    return revision == 0 ? "1" : fmt::format("(#revision >= {})", revision);
}

/// Replaces the calls of strcmp_cpuid_str that `processors` decide. perf negates one with "^ 1", which is a power here.
std::string with_cores_tested(std::string text, std::span<const CpuMatch> processors) {
    constexpr std::string_view opening = "strcmp_cpuid_str(";
    constexpr std::string_view negation = " ^ 1";
    for (auto start = text.find(opening); start != std::string::npos; start = text.find(opening, start)) {
        const std::size_t argument = start + opening.size();
        const std::size_t closing = text.find(')', argument);
        if (closing == std::string::npos) break;
        const auto id = whole_number_in(trimmed(std::string_view{text}.substr(argument, closing - argument)));
        const auto test = id ? arm_core_test(*id, processors) : std::nullopt;
        if (!test) break;
        const bool is_negated = std::string_view{text}.substr(closing + 1).starts_with(negation);
        const std::size_t end = closing + 1 + (is_negated ? negation.size() : 0);
        text.replace(start, end - start, is_negated ? "(1 - " + *test + ')' : *test);
    }
    return text;
}

class PerfMetrics {
public:
    PerfMetrics(Draft& draft, const std::vector<Record>& records) : draft_{draft} {
        for (const Record& record : records) {
            if (!record["MetricExpr"].text.empty()) {
                metrics_.push_back(&record);
                scales_[lower_case(own_name(record["MetricName"].text, record))] = scale_of(record).first;
            } else if (!perf_core_pmu(record)) {
                outside_core_[lower_case(record["EventName"].text)] = record["Unit"].text;
            }
        }
        if (!outside_core_.empty())
            draft.gaps.push_back({fmt::format("{} events of PMUs outside the core", outside_core_.size()),
                                  "they count a whole socket or core complex"});
    }

    void convert() {
        for (const Record* metric : metrics_) {
            const auto [scale, unit] = scale_of(*metric);
            ForeignMetric foreign{.entry = {.name = own_name((*metric)["MetricName"].text, *metric),
                                            .description = first_sentence((*metric)["BriefDescription"].text),
                                            .unit = unit},
                                  .groups = split((*metric)["MetricGroup"].text, ';'),
                                  .operand = [&](const std::string& name) { return operand(*metric, name); }};
            try {
                const std::string formula =
                    with_names_quoted(with_cores_tested((*metric)["MetricExpr"].text, draft_.cpu.matches));
                if (formula.find("#revision") != std::string::npos)
                    foreign.entry.note = "takes the core's revision from the CPU file's constant 'revision'";
                foreign.entry.formula = scale == 1 ? formula : fmt::format("{} * ({})", scale, formula);
            } catch (const Error& error) {
                foreign.entry.formula = "unconverted";
                foreign.operand = [error](const std::string&) -> std::string { throw error; };
            }
            draft_.add_metric(std::move(foreign));
        }
        for (auto& [key, set] : draft_.cpu.sets) set.description = "One of perf's metric groups";
    }

private:
    /// The factor by which perf multiplies a metric to show it, and the unit that it then has.
    static std::pair<double, std::string> scale_of(const Record& metric) {
        std::string_view unit = metric["ScaleUnit"].text;
        const double scale = take_number(unit).value_or(1);
        return {scale != 0 ? scale : 1, std::string{trimmed(unit)}};
    }

    /// Each core type of a hybrid CPU has metrics of the same names.
    [[nodiscard]] std::string own_name(const std::string& name, const Record& metric) const {
        const std::string pmu = perf_core_pmu(metric).value_or("");
        return draft_.metric_name(pmu.empty() || pmu == "cpu_core" ? name : pmu + '.' + name);
    }

    std::string operand(const Record& metric, const std::string& name) {
        static const std::map<std::string, std::string> known{
            {"duration_time", elapsed_seconds},
            {"tsc", tsc_ticks},
            {"msr@tsc@", tsc_ticks},
            {"#smt_on", "machine.smt"},
            {"#core_wide", "0"},
            {"#num_cpus", "machine.cpus"},
            {"#num_cpus_online", "machine.cpus"},
            {"#num_packages", "machine.sockets"},
            {"#num_cores", "(machine.cores_per_socket*machine.sockets)"},
            {"#system_tsc_freq", "machine.tsc_frequency"}};
        const std::string lower = lower_case(name);
        if (const auto found = known.find(lower); found != known.end()) return found->second;
        if (name.starts_with('#')) {
            if (draft_.base != nullptr && draft_.base->constants.contains(lower.substr(1)))
                return Formula::quoted(lower.substr(1));
            throw Error{"it uses " + name + ", which perf asks the machine for",
                        "extend a CPU file that has it under 'constants'"};
        }
        // One metric uses another as it is before scaling.
        if (const auto scale = scales_.find(lower_case(own_name(name, metric)));
            scale != scales_.end() && !draft_.is_event(name)) {
            const std::string other = Formula::quoted(own_name(name, metric));
            return scale->second == 1 ? other : fmt::format("({}/{})", other, scale->second);
        }
        return event_operand(name, perf_core_pmu(metric).value_or(""));
    }

    std::string event_operand(const std::string& name, std::string pmu) {
        std::string event = name;
        if (const auto parts = split(name, '@'); parts.size() > 1) {
            const bool is_core = parts[0] == "cpu" || parts[0].starts_with("cpu_") || parts[0].starts_with("armv");
            if (!is_core) return draft_.stand_in(name, "it belongs to the PMU " + parts[0] + ", outside the core");
            if (parts[0].starts_with("cpu_")) pmu = parts[0];
            event = parts[1] + (parts.size() > 2 ? ':' + parts[2] : "");
            std::ranges::replace(event, ',', ':');
            if (event.starts_with("event=") && pmu.empty()) event = "cpu/" + parts[1] + '/';
        }
        if (auto found = draft_.known_event(event, pmu)) return *found;
        // The kernel knows cycles and instructions by name, so a folder need not list them.
        if (const PortableEvent* portable = portable_named(event); portable != nullptr && pmu.empty())
            return std::string{portable->name};
        const auto unit = outside_core_.find(lower_case(event));
        return draft_.stand_in(event, unit != outside_core_.end()
                                          ? "it belongs to the PMU " + unit->second + ", outside the core"
                                          : "the imported files do not encode it");
    }

    Draft& draft_;
    std::vector<const Record*> metrics_;
    std::map<std::string, double> scales_;
    std::map<std::string, std::string> outside_core_;
};

/// Arm's folders name standard events and metrics, which the JSON files beside the mapfile define.
void resolve_standard_records(std::vector<Record>& records, const std::filesystem::path& folder, Draft& draft) {
    const auto is_standard = [](const Record& record) { return !record["ArchStdEvent"].text.empty(); };
    if (std::ranges::none_of(records, is_standard)) return;
    draft.cpu.arm = true;
    std::map<std::string, Record> standard;
    const auto learn = [&](const Record& record) {
        const std::string name = lower_case(record["EventName"].text + record["MetricName"].text);
        if (!name.empty() && !is_standard(record)) standard.emplace(name, record);
    };
    if (!folder.empty())
        for (const InputFile& file : input_files(std::array{folder.string()}, ".json", 0))
            std::ranges::for_each(read_json(file.path).children, learn);
    std::ranges::for_each(records, learn);
    for (Record& record : records) {
        if (!is_standard(record)) continue;
        const auto found = standard.find(lower_case(record["ArchStdEvent"].text));
        if (found == standard.end())
            draft.gaps.push_back(
                {"event '" + record["ArchStdEvent"].text + "'",
                 "no file defines it; keep the folder below arm64/, or name common-and-microarch.json too"});
        else  // the record's own members come first, and so win
            record.children.insert(record.children.end(), found->second.children.begin(), found->second.children.end());
    }
}

/// perf takes the first row that fits, so the rows above a folder's own take processors away from it.
std::vector<CpuMatch> perf_matches(const std::vector<MapRow>& mapfile, const std::vector<InputFile>& files) {
    const auto is_given = [&](const MapRow& row) {
        return std::ranges::any_of(
            files, [&](const InputFile& file) { return file.path.parent_path().filename() == row.target.filename(); });
    };
    const auto first = std::ranges::find_if(mapfile, is_given);
    std::vector<std::string> own;
    std::vector<std::string> earlier;
    for (auto row = mapfile.begin(); row != mapfile.end() && first != mapfile.end(); ++row) {
        if (row < first) earlier.push_back(row->processors);
        if (!is_given(*row)) continue;
        if (row->target != first->target)
            throw Error{"the input holds the files of several CPUs, such as " + first->target.filename().string() +
                            " and " + row->target.filename().string(),
                        "name one CPU's folder"};
        own.push_back(row->processors);
    }
    auto matches = matches_of(own, earlier);
    // Another architecture's event numbers would be taken for x86's.
    if (!own.empty() && matches.empty())
        throw Error{"mapfile.csv gives " + first->target.filename().string() + " to '" + own.front() +
                        "', which is no x86 or Arm processor",
                    "import a folder below x86/ or arm64/"};
    return matches;
}

}  // namespace

void read_perf(std::span<const std::string> paths, Draft& draft) {
    const auto files = input_files(paths, ".json", 2);
    const auto mapfile = nearest_mapfile(files);
    draft.set_matches(perf_matches(mapfile, files));

    std::vector<Record> records;
    for (const InputFile& file : files) {
        if (file.path.extension() == ".csv") continue;
        for (Record& record : read_json(file.path).children) {
            record.key = file.path.filename();
            records.push_back(std::move(record));
        }
    }
    draft.sources.push_back("Linux's pmu-events/arch, " + files.front().path.parent_path().filename().string());
    resolve_standard_records(records, mapfile.empty() ? "" : mapfile.front().folder, draft);
    for (const Record& record : records)
        if (const auto pmu = perf_core_pmu(record);
            pmu && !record["EventName"].text.empty() && record["MetricExpr"].text.empty())
            draft.add_json_event(record, *pmu, record.key);
    PerfMetrics{draft, records}.convert();
}

}  // namespace countersign::importing
