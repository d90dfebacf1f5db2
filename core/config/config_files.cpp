#include "config_files.hpp"

#include "events.hpp"
#include "host.hpp"
#include "reading.hpp"

#include <dirent.h>

#include <algorithm>
#include <filesystem>
#include <set>

namespace countersign {
namespace {

constexpr std::size_t longest_lineage = 32;

bool has_yaml_ending(std::string_view name) {
    const std::string lowered = lower_case(name);
    return lowered.ends_with(".yaml") || lowered.ends_with(".yml");
}

std::string stem_of(const std::string& path) { return lower_case(std::filesystem::path{path}.stem().string()); }

bool same_name(const std::string& left, const std::string& right) {
    return left.size() == right.size() && lower_case(left) == lower_case(right);
}

}  // namespace

std::vector<std::string> yaml_files_in(const std::string& folder) {
    std::vector<std::string> paths;
    const std::unique_ptr<DIR, int (*)(DIR*)> listing{::opendir(folder.c_str()), ::closedir};
    if (!listing) return paths;
    // Editors keep their lock files hidden beside the real ones.
    while (const dirent* entry = ::readdir(listing.get()))
        if (entry->d_name[0] != '.' && has_yaml_ending(entry->d_name)) paths.push_back(folder + '/' + entry->d_name);
    std::ranges::sort(paths);
    return paths;
}

void Library::describe_machine(CpuIdentity identity, PmuState pmu) {
    identity_ = std::move(identity);
    pmu_ = std::move(pmu);
}

const CpuIdentity& Library::identity() {
    if (!identity_) identity_ = host_identity();
    return *identity_;
}

const PmuState& Library::pmu() {
    if (!pmu_) pmu_ = host_pmu_state();
    return *pmu_;
}

const std::vector<Heading>& Library::headings() {
    if (headings_) return *headings_;
    headings_.emplace();
    for (const std::string& path : first_files_) headings_->emplace_back(path, 0);
    const auto is_first_file = [&](const std::string& path) {
        std::error_code ignored;
        return std::ranges::any_of(
            first_files_, [&](const std::string& first) { return std::filesystem::equivalent(first, path, ignored); });
    };
    for (std::size_t folder = 0; folder < folders_.size(); ++folder) {
        std::vector<std::string> paths = yaml_files_in(folders_[folder] + "/cpus");
        headings_->reserve(headings_->size() + paths.size());
        for (std::string& path : paths)
            if (!is_first_file(path))
                headings_->emplace_back(std::move(path), folder + 1, folder + 1 == folders_.size());
    }
    return *headings_;
}

std::vector<const Heading*> Library::host_files(bool with_measured) {
    std::vector<std::pair<const Heading*, int>> fitting;
    for (const Heading& heading : headings()) {
        if (!fitting.empty() && heading.folder != fitting.front().first->folder) break;
        // A broken file may be the one meant for this machine.
        if (!heading.fault.empty()) throw Error{heading.fault};
        const std::optional<int> fit = heading.fit(identity());
        if (fit && (with_measured || !Yaml::load(heading.path).flag_at("measured")))
            fitting.emplace_back(&heading, *fit);
    }
    const auto is_extended = [&](const Heading* heading) {
        return std::ranges::any_of(fitting, [&](const auto& other) {
            return other.first != heading && same_name(other.first->extends, heading->name);
        });
    };
    std::vector<const Heading*> best;
    int best_rank = -1;
    for (const auto& [heading, fit] : fitting) {
        const int rank = is_extended(heading) ? 0 : fit + 1;
        if (rank > best_rank) best.clear();
        best_rank = std::max(best_rank, rank);
        if (rank == best_rank) best.push_back(heading);
    }
    if (best.empty()) return {&heading_named(generic_cpu)};
    if (const Heading& namesake = heading_named(best.front()->name); namesake.folder < best.front()->folder)
        if (namesake.matches().empty()) best.front() = &namesake;
    return best;
}

const Heading& Library::heading_named(const std::string& name) {
    if (has_yaml_ending(name)) {
        const Heading& heading = outside_headings_.try_emplace(name, name, 0).first->second;
        if (!heading.fault.empty()) throw Error{heading.fault};
        return heading;
    }
    std::vector<std::string> names;
    for (const Heading& heading : headings()) {
        if (!heading.fault.empty() && stem_of(heading.path) == lower_case(name)) throw Error{heading.fault};
        if (heading.fault.empty() && same_name(heading.name, name)) return heading;
        names.push_back(heading.name);
    }
    for (const Heading& heading : headings())
        if (!heading.fault.empty()) throw Error{heading.fault};
    if (name == generic_cpu)
        throw Error{Obstacle{"'" + folders_.back() + "/cpus/generic.yaml' is missing", "install countersign again"}};
    throw Error{Obstacle{"there is no CPU file for '" + name + "'",
                         guess_or(name, names, "`countersign list cpus` shows them")}};
}

const Heading* Library::parent_of(const Heading& heading, const std::string& name) {
    // A file may extend the one that it hides.
    const bool hides = same_name(name, heading.name);
    for (const Heading& other : headings()) {
        if (&other == &heading || (hides && other.folder <= heading.folder)) continue;
        // A shipped file builds on what its parent holds, which a user's file of that name need not.
        if (heading.folder == folders_.size() && other.folder < heading.folder && !same_name(other.extends, name))
            continue;
        if (other.fault.empty() ? same_name(other.name, name) : stem_of(other.path) == lower_case(name)) return &other;
    }
    return nullptr;
}

const CpuDescription& Library::cpu(const Heading& heading) {
    if (const auto known = cpus_.find(heading.path); known != cpus_.end()) return known->second;
    return cpus_.emplace(heading.path, described(heading)).first->second;
}

CpuDescription Library::described(const Heading& heading) {
    if (const auto known = cpus_.find(heading.path); known != cpus_.end()) return known->second;
    if (!heading.fault.empty()) throw Error{heading.fault};
    const Yaml document = Yaml::load(heading.path);
    document.allow_keys(cpu_file_keys);
    const Yaml* extends = document.find("extends");
    if (extends == nullptr) return read_cpu(document);

    const Heading* parent = parent_of(heading, extends->text());
    // What `probe` saved before this processor had a file must not hide the one that it has now.
    if (parent != nullptr && is_generic(parent->name) && document.flag_at("measured") && heading.fit(identity()))
        if (const Heading* own = host_files(false).front(); !same_name(own->extends, heading.name)) parent = own;
    std::vector<std::string> names;
    if (parent == nullptr && !same_name(extends->text(), heading.name)) {
        for (const Heading& other : headings()) names.push_back(other.name);
        throw extends->error("there is no CPU file '" + extends->text() + "' to extend",
                             guess_or(extends->text(), names, "`countersign list cpus` shows them"));
    }
    lineage_.push_back(&heading);
    const std::unique_ptr<Library, void (*)(Library*)> leave{this, [](Library* self) { self->lineage_.pop_back(); }};
    if (parent == nullptr || std::ranges::count(lineage_, parent) > 0) {
        for (const Heading* each : lineage_) names.push_back(each->name);
        throw extends->error("'extends' goes in a cycle: " + joined(names, " -> ") + " -> " + extends->text(),
                             "remove one of these links");
    }
    if (lineage_.size() > longest_lineage)
        throw extends->error("more than " + std::to_string(longest_lineage) + " files extend one another",
                             "merge some");
    return read_cpu(document, described(*parent));
}

const SetDescription& Library::set_in(const std::string& path) {
    if (const auto known = sets_.find(path); known != sets_.end()) return known->second;
    return sets_.emplace(path, read_set(Yaml::load(path))).first->second;
}

const SetDescription* Library::set_named(const std::string& name) {
    if (has_yaml_ending(name)) return &set_in(name);
    for (const std::string& folder : folders_) {
        std::vector<std::string> paths = yaml_files_in(folder + "/sets");
        // A set is usually in the file of its name, and then no other is read.
        std::ranges::stable_partition(paths,
                                      [&](const std::string& path) { return stem_of(path) == lower_case(name); });
        for (const std::string& path : paths)
            if (same_name(set_in(path).name, name)) return &set_in(path);
    }
    return nullptr;
}

const std::vector<const SetDescription*>& Library::sets() {
    if (visible_sets_) return *visible_sets_;
    std::vector<const SetDescription*> all;
    std::set<std::string> names;
    for (const std::string& folder : folders_)
        for (const std::string& path : yaml_files_in(folder + "/sets"))
            if (names.insert(lower_case(set_in(path).name)).second) all.push_back(&set_in(path));
    return visible_sets_.emplace(std::move(all));
}

}  // namespace countersign
