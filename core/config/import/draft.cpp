#include "draft.hpp"

#include "config/config_files.hpp"
#include "config/events.hpp"
#include "config/host.hpp"
#include "run/formula/formula.hpp"
#include "support/installed.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace countersign::importing {
namespace {

CpuIdentity first_processor(const CpuMatch& match) {
    const auto first = [](const CpuMatch::Ranges& ranges) { return ranges.empty() ? 0 : ranges.front().first; };
    return {match.vendor,           first(match.families),     first(match.models),
            first(match.steppings), first(match.implementers), first(match.parts)};
}

/// The shipped file that fits most narrowly; null if none does.
const CpuFile* file_for(const CpuMatch& match, ConfigFiles& shipped) {
    const CpuFile* best = nullptr;
    std::optional<int> best_fit;
    for (const CpuFile& cpu_file : shipped.cpu_files())
        if (const auto fit = cpu_file.fit(first_processor(match)); fit > best_fit) {
            best = &cpu_file;
            best_fit = fit;
        }
    return best;
}

/// The mapping that `type` has or inherits; null if there is none.
const PortableMapping* mapping_of(const std::string& name, const CoreType& type, const CpuDescription* base) {
    if (const auto own = type.portable.find(name); own != type.portable.end()) return &own->second;
    if (base == nullptr) return nullptr;
    for (const CoreType& other : base->core_types) {
        const bool is_inherited = other.pmu == type.pmu || other.pmu.empty() || type.pmu.empty();
        if (is_inherited && other.portable.contains(name)) return &other.portable.at(name);
    }
    return nullptr;
}

/// Blanks are a fifth of Intel's formulas, and every `stat` has to read them. One stays before a minus, since
/// names may hold hyphens.
std::string without_needless_blanks(std::string_view text) {
    const auto is_wordlike = [](unsigned char letter) {
        return std::isalnum(letter) || letter == '_' || letter == '`' || letter == '.';
    };
    std::string tight;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const bool is_blank = std::isspace(static_cast<unsigned char>(text[i])) != 0;
        if (!is_blank)
            tight += text[i];
        else if (!tight.empty() && i + 1 < text.size() && is_wordlike(tight.back()) &&
                 (is_wordlike(text[i + 1]) || text[i + 1] == '-'))
            tight += ' ';
    }
    return tight;
}

}  // namespace

std::string plain_name(std::string_view name) {
    std::string plain;
    for (const char letter : name) {
        const bool is_plain = std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '.';
        if (is_plain || !plain.ends_with('_')) plain += is_plain ? letter : '_';
    }
    while (plain.ends_with('_')) plain.pop_back();
    return plain;
}

std::string event_name(std::string_view name) {
    const auto is_usual = [](unsigned char letter) {
        return std::isalnum(letter) != 0 ||
               std::string_view{"_.:=-"}.find(static_cast<char>(letter)) != std::string_view::npos;
    };
    return std::ranges::all_of(name, is_usual) ? std::string{name} : plain_name(name);
}

std::string first_sentence(std::string_view text) {
    text = trimmed(text.substr(0, std::min(text.find(". "), text.find('\n'))));
    return std::string{text.substr(0, text.size() - (text.ends_with('.') ? 1 : 0))};
}

std::string import_data(std::string_view name) {
    return install_root() + "/share/countersign/import/" + std::string{name};
}

Draft::Draft(const ImportRequest& request, ConfigFiles& shipped, ConfigFiles& all)
    : format_{request.format},
      shipped_{shipped},
      supplement_{shipped.cpu(shipped.cpu_file_named(import_data("intel-supplement.yaml")))} {
    cpu.name = request.name;
    cpu.core_types.clear();
    if (request.base.empty()) return;
    named_base_ = &all.cpu_file_named(request.base);
    base = &all.cpu(*named_base_);
    if (std::ranges::count(all.cpu_files(), base->name, &CpuFile::name) == 0)
        notes.push_back("the file extends '" + base->name + "' by name, so put " + request.base +
                        " in a config folder too");
    cpu.arm = base->arm;
}

void Draft::set_matches(std::vector<CpuMatch> matches) {
    cpu.matches = std::move(matches);
    if (cpu.matches.empty()) return;
    cpu.arm = !cpu.matches.front().parts.empty();
    if (named_base_ != nullptr) {
        const auto is_foreign = [&](const CpuMatch& match) { return !named_base_->fit(first_processor(match)); };
        if (!std::ranges::all_of(cpu.matches, is_foreign)) std::erase_if(cpu.matches, is_foreign);
    }
    const CpuFile* file = named_base_ != nullptr ? named_base_ : choose_shipped_base();
    if (file == nullptr) return;
    extend_shipped(file->name);
    // A licensee may give an Arm core an ID of its own, which the base knows and the mapfile need not.
    if (cpu.arm && !is_catch_all(*base) && file->fit(first_processor(cpu.matches.front()))) cpu.matches = base->matches;
}

const CpuFile* Draft::choose_shipped_base() {
    const auto host =
        std::ranges::find_if(cpu.matches, [&](const CpuMatch& match) { return fits(match, shipped_.identity()); });
    const CpuFile* chosen = file_for(host != cpu.matches.end() ? *host : cpu.matches.front(), shipped_);
    const auto is_foreign = [&](const CpuMatch& match) { return file_for(match, shipped_) != chosen; };
    for (const CpuMatch& match : cpu.matches)
        if (const CpuFile* other = file_for(match, shipped_); other != nullptr && other != chosen)
            notes.push_back(fmt::format("not matched, as it is another CPU: {}; import again with --cpu {} for it",
                                        text_of(match), other->name));
    std::erase_if(cpu.matches, is_foreign);
    return chosen;
}

void Draft::extend_shipped(const std::string& name) {
    if (base != nullptr) return;
    base = &shipped_.cpu(shipped_.cpu_file_named(name));
    cpu.arm = base->arm;
}

CoreType& Draft::core_type(const std::string& pmu) {
    // The big cores come first, since the first type stands in where the kernel has none of the PMUs.
    const auto found = std::ranges::find(cpu.core_types, pmu, &CoreType::pmu);
    if (found != cpu.core_types.end()) return *found;
    return *cpu.core_types.insert(pmu == "cpu_core" ? cpu.core_types.begin() : cpu.core_types.end(), {.pmu = pmu});
}

std::string Draft::stand_in(const std::string& name, const std::string& reason, const std::string& likwid_name) {
    NativeEvent event{.name = event_name(name), .unavailable = reason};
    if (!likwid_name.empty()) event.via["likwid"] = likwid_name;
    CoreType& type = cpu.core_types.empty() ? core_type("") : cpu.core_types.front();
    const auto is_taken = [&] {
        const auto found = type.events.find(lower_case(event.name));
        return portable_named(event.name) != nullptr ||
               (found != type.events.end() && found->second.unavailable.empty());
    };
    while (is_taken()) event.name += ".other";
    // Another core type might have an event of the name before the colon, and take the rest for a modifier.
    if (event.name.find(':') != std::string::npos)
        for (CoreType& other : cpu.core_types) other.events.try_emplace(lower_case(event.name), event);
    return Formula::quoted(type.events.try_emplace(lower_case(event.name), event).first->second.name);
}

std::optional<std::string> Draft::known_event(const std::string& name, const std::string& pmu) {
    const CoreType& supplied = supplement_.core_types.front();
    if (const auto alias = supplied.aliases.find(lower_case(name)); alias != supplied.aliases.end())
        return known_event(alias->second.terms.front().name, pmu);
    const auto extra = supplied.events.find(lower_case(EventSpelling{name}.base));
    if (extra != supplied.events.end() && !extra->second.leader.empty()) {
        auto& events = core_type(pmu).events;
        if (events.contains(lower_case(extra->second.leader))) events.insert(*extra);
    }
    const std::string whole = pmu.empty() ? name : pmu + '/' + name + '/';
    const auto encodes = [&](const CpuDescription& file) {
        const Resolution resolution = resolve_event(file, EventSpelling{whole});
        return !resolution.terms.empty() && resolution.terms.front().event.unavailable.empty();
    };
    try {
        if (encodes(cpu) || (base != nullptr && encodes(*base))) return Formula::quoted(whole);
    } catch (const Error&) {
        return std::nullopt;  // a modifier that only the vendor's own tools have
    }
    return std::nullopt;
}

bool Draft::is_event(const std::string& name) const {
    const auto has_it = [&](const CoreType& type) {
        return type.events.contains(lower_case(name)) || type.aliases.contains(lower_case(name));
    };
    return portable_named(name) != nullptr || std::ranges::any_of(cpu.core_types, has_it) ||
           (base != nullptr && std::ranges::any_of(base->core_types, has_it));
}

std::string Draft::metric_name(const std::string& name) const {
    const std::string plain = plain_name(name);
    return is_event(plain) ? std::string{name_of(format_)} + '.' + plain : plain;
}

void Draft::add_metric(ForeignMetric metric) {
    MetricEntry& entry = metric.entry;
    const std::string key = lower_case(entry.name);
    try {
        if (cpu.metrics.contains(key)) throw Error{"another metric has the same name"};
        if (entry.name.empty() || is_event(key)) throw Error{"its name is empty or that of an event"};
        const Formula foreign{entry.formula.value_or("")};
        const Formula own{without_needless_blanks(
            foreign.rewritten([&](std::size_t i) { return metric.operand(foreign.names()[i]); }))};
        entry.formula = own.text();
        operands_[key] = own.names();
    } catch (const Error& error) {
        gaps.push_back({"metric '" + entry.name + "'", error.what()});
        if (!cpu.metrics.contains(key)) skipped_metrics_.insert(key);
        return;
    }
    for (const std::string& group : metric.groups) set_for(group).metrics.push_back({entry.name});
    cpu.metrics.emplace(key, std::move(entry));
}

SetDescription& Draft::set_for(const std::string& group) {
    std::string name = plain_name(group);
    if (name.empty() || shipped_.set_named(name) != nullptr) name = std::string{name_of(format_)} + '_' + name;
    return cpu.sets.try_emplace(lower_case(name), SetDescription{.name = name}).first->second;
}

/// Keeps a metric only once all the metrics that it uses are kept, which leaves out gaps' dependants and cycles alike.
void Draft::prune_metrics() {
    std::set<std::string> pending = skipped_metrics_;
    for (const auto& [key, metric] : cpu.metrics) pending.insert(key);
    const auto blocker_of = [&](const std::string& key) -> const std::string* {
        for (const std::string& name : operands_.at(key))
            if (pending.contains(lower_case(name))) return &name;
        return nullptr;
    };
    std::multimap<std::string, std::string> waiting_for;
    std::vector<std::string> to_try;
    to_try.reserve(cpu.metrics.size());
    for (const auto& [key, metric] : cpu.metrics) to_try.push_back(key);
    while (!to_try.empty()) {
        const std::string key = std::move(to_try.back());
        to_try.pop_back();
        if (const std::string* blocker = blocker_of(key)) {
            waiting_for.emplace(lower_case(*blocker), key);
            continue;
        }
        pending.erase(key);
        for (auto [each, end] = waiting_for.equal_range(key); each != end; ++each) to_try.push_back(each->second);
    }
    for (const auto& [key, metric] : cpu.metrics)
        if (pending.contains(key))
            gaps.push_back(
                {"metric '" + metric.name + "'", "it uses '" + *blocker_of(key) + "', which did not convert"});
    std::erase_if(cpu.metrics, [&](const auto& entry) { return pending.contains(entry.first); });
    for (auto& [key, metric] : cpu.metrics) {
        const auto is_gone = [&](const std::string& name) { return pending.contains(lower_case(name)); };
        if (metric.threshold && std::ranges::any_of(Formula{*metric.threshold}.names(), is_gone))
            metric.threshold = metric.advice = std::nullopt;
    }
    for (auto& [key, set] : cpu.sets)
        std::erase_if(set.metrics, [&](const SetMember& member) { return pending.contains(lower_case(member.name)); });
    std::erase_if(cpu.sets,
                  [](const auto& entry) { return entry.second.metrics.empty() && entry.second.events.empty(); });
}

void Draft::list_uncountable_metrics() {
    const auto& events = cpu.core_types.front().events;
    for (const auto& [key, metric] : cpu.metrics)
        for (const std::string& name : operands_.at(key)) {
            const auto event = events.find(lower_case(name));
            if (event == events.end() || event->second.unavailable.empty() || !event->second.via.empty()) continue;
            gaps.push_back(
                {"metric '" + metric.name + "'", "it needs " + name + ": " + event->second.unavailable, true});
            break;
        }
}

void Draft::report_unmapped_load_misses() {
    // Arm's common events are optional, so a core whose list lacks one must not inherit its mapping.
    const bool list_decides = cpu.arm && format_ == ImportFormat::perf && base != nullptr && is_catch_all(*base);
    for (const std::string name : {"l1d.load_misses", "l2.load_misses", "llc.load_misses"})
        for (CoreType& type : cpu.core_types) {
            if (list_decides)
                type.portable.try_emplace(
                    name, PortableMapping{.name = name, .unavailable = "the imported files list no event for it"});
            const PortableMapping* mapping = mapping_of(name, type, base);
            if (mapping != nullptr && mapping->unavailable.empty()) continue;
            notes.push_back(
                fmt::format("{} is unavailable{}: {}", name, type.pmu.empty() ? "" : " on " + type.pmu,
                            mapping != nullptr
                                ? mapping->unavailable
                                : "no event of the input is known to count it; if one does, name it under 'portable'"));
        }
}

ImportedCpu Draft::finish() {
    if (cpu.core_types.empty()) core_type("");
    prune_metrics();
    list_uncountable_metrics();
    complete_from_shipped(cpu, base, supplement_.core_types.front(), shipped_);
    report_unmapped_load_misses();
    if (cpu.matches.empty() && base != nullptr && !is_catch_all(*base)) cpu.matches = base->matches;
    if (cpu.matches.empty())
        notes.emplace_back(
            "the input does not say which processors it is for, so the file has no 'match'; add one, or "
            "import again with --cpu or with the vendor's mapfile.csv among the paths");

    ImportedCpu result{.name = cpu.name, .metrics = cpu.metrics.size(), .sets = cpu.sets.size()};
    for (const CoreType& type : cpu.core_types) result.events += type.events.size();
    if (result.events + result.metrics == 0)
        throw Error{"nothing in the input converts" +
                        (gaps.empty() ? "" : ": " + gaps.front().subject + ": " + gaps.front().reason),
                    "check the format and the path"};
    result.yaml = yaml_text(*this);
    result.gaps = gaps;
    result.notes = notes;
    return result;
}

}  // namespace countersign::importing
