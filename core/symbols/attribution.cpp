#include "attribution.hpp"

#include <countersign/hotspots.hpp>
#include "shared_lines.hpp"
#include "support/installed.hpp"
#include "support/lists.hpp"
#include "symbols/dwarf/symbolizer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numeric>

namespace countersign {
namespace {

constexpr std::size_t most_objects_per_site = 3;
constexpr double least_share_of_site = 0.05;
/// A module that weighs less than this share of the run is not worth a caveat.
constexpr double least_share_for_caveat = 0.01;

/// What one count of each event adds to `exposed_cycles` and to `model_cycles`, found by evaluating the run's own
/// formulas on single counts. A metric that the run lacks is left out.
std::map<std::string, Counts> cycles_of_events(const Run& run, const std::vector<PlannedEvent>& events) {
    Run probe;
    static_cast<MetricRecipes&>(probe) = run;
    for (const PlannedEvent& counted : events)
        for (const PlannedEvent& event : events) {
            Reading& reading = probe.readings.emplace_back();
            reading.region = counted.name;
            reading.event = event.name;
            reading.value = &event == &counted ? 1 : 0;
            reading.quality = Quality::simulated;
        }
    compute_metrics(probe);
    std::map<std::string, Counts> cycles;
    for (const Metric& metric : probe.metrics)
        if ((metric.name == exposed_cycles || metric.name == model_cycles) && metric.region && metric.value)
            cycles[metric.name][*metric.region] = *metric.value;
    return cycles;
}

/// The most that a row counts of any event but time.
std::uint64_t most_events(const ProfileRow& row, const Plan& plan) {
    std::uint64_t most = 0;
    for (std::size_t i = 0; i < row.counts.size(); ++i)
        if (!is_time_event(plan.counters.at(i).name)) most = std::max(most, row.counts[i]);
    return most;
}

std::vector<ModuleNames> symbolize(const Profile& profile, const Plan& plan) {
    std::vector<std::uint64_t> events(profile.modules.size());
    for (const ProfileRow& row : profile.rows) events.at(row.code.module) += most_events(row, plan);
    std::vector<ModuleNames> modules;
    load_on_demand<decltype(countersign_symbolize)>("libcountersign_symbols.so", "countersign_symbolize")(
        profile, events, modules);
    return modules;
}

DataObject heap_object(const ProfiledObject& block, const std::vector<ModuleNames>& modules) {
    const CodeName* caller = nullptr;
    for (const ModuleAddress& address : block.addresses) {
        const CodeName& frame = modules[address.module].code.at(call_offset(address));
        if (caller == nullptr || !frame.is_library) caller = &frame;
        if (!frame.is_library) break;
    }
    if (caller == nullptr) return {.name = anonymous_memory, .kind = ObjectKind::heap};
    const std::string place =
        caller->line == 0 ? caller->function
                          : fmt::format("{}:{}", std::filesystem::path{caller->file}.filename().string(), caller->line);
    return {.name = "heap from " + place, .kind = ObjectKind::heap, .file = caller->file, .line = caller->line};
}

DataObject object_named(const ProfiledObject& object, const std::vector<ModuleNames>& modules) {
    if (object.kind == ObjectKind::heap) return heap_object(object, modules);
    if (object.kind == ObjectKind::stack) return {.name = "stack", .kind = ObjectKind::stack};
    const ModuleAddress& address = object.addresses.at(0);
    return modules[address.module].globals.at(address.offset);
}

/// Adds a profile's rows up by site and by object.
class Attribution {
public:
    Attribution(Run& run, const Plan& plan, const Profile& profile)
        : run_{run},
          plan_{plan},
          counters_{plan.counters.size()},
          profile_{profile},
          modules_{symbolize(profile, plan)} {
        for (const PlannedEvent& event : plan.events)
            if (const Reading* total = run.reading(event.name);
                (total == nullptr || total->value) && event.name != model_variance)
                events_.push_back(event);
        if (events_.empty()) return;
        for (const auto& [metric, cycles] : cycles_of_events(run, events_)) cycles_[metric] = by_counter(cycles);
        ranking_ = cycles_.contains(exposed_cycles) ? exposed_cycles
                   : cycles_.contains(model_cycles) ? model_cycles
                                                    : events_.front().name;
        weights_ = cycles_.contains(ranking_) ? cycles_[ranking_] : by_counter({{ranking_, 1}});
    }

    void fill_run() {
        if (events_.empty()) return;
        std::vector<ObjectSum*> object_of_index;
        for (const ProfiledObject& profiled : profile_.objects) {
            DataObject object = object_named(profiled, modules_);
            ObjectSum& sum = objects_[{object.kind, object.name, object.file, object.line}];
            sum.object = std::move(object);
            object_of_index.push_back(&sum);
        }
        for (const ProfileRow& row : profile_.rows)
            if (std::ranges::any_of(row.counts, [](std::uint64_t count) { return count > 0; }))
                add_row(row, row.object ? object_of_index.at(*row.object) : nullptr);

        run_.shared_lines = shared_lines_of(profile_, plan_, modules_,
                                            mapped(object_of_index, [](ObjectSum* sum) { return sum->object.name; }));
        run_.sites.clear();
        run_.objects.clear();
        for (auto& [key, sum] : sites_) run_.sites.push_back(finished_site(key, sum));
        for (auto& [key, sum] : objects_) {
            if (sum.counts.empty()) continue;
            sum.object.counts = by_event(sum.counts);
            run_.objects.push_back(std::move(sum.object));
        }
        const auto latency = [&](const std::string& level) { return count_of(plan_.timing, "latency." + level); };
        if (!plan_.timing.empty())
            run_.miss_cycles = {{"l1d", latency("l2")},
                                {"l2", latency("llc") - latency("l2")},
                                {"llc", latency("memory") - latency("llc")}};
        sort_hotspots(run_, ranking_);
        add_module_caveats();
    }

private:
    using SiteKey = std::tuple<std::string_view, std::string_view, std::uint32_t, std::string_view, std::string_view,
                               std::optional<std::uint32_t>>;
    /// The instructions of a site that take the same steps through the same object.
    struct Walk {
        double weight = 0;
        std::map<std::uint64_t, std::uint64_t> misses_by_instruction;
    };
    struct SiteSum {
        std::vector<double> counts;
        std::map<std::string_view, double> weight_by_object;
        /// By stride and object.
        std::map<std::pair<std::int64_t, std::string_view>, Walk> walks;
    };
    struct ObjectSum {
        DataObject object;
        std::vector<double> counts;
    };

    [[nodiscard]] std::vector<double> by_counter(const Counts& by_event) const {
        std::vector<double> weights(counters_);
        for (const PlannedEvent& event : events_)
            for (const Term& term : event.terms) weights[term.counter] += term.sign * count_of(by_event, event.name);
        return weights;
    }

    void add_row(const ProfileRow& row, ObjectSum* object) {
        const ModuleNames& module = modules_[row.code.module];
        const CodeName& code = module.code.at(row.code.offset);
        SiteSum& site = sites_[{code.function, code.file, code.line, code.inlined_into, module.short_name, row.thread}];
        const auto add_to = [&](std::vector<double>& counts) {
            counts.resize(counters_);
            for (std::size_t i = 0; i < counters_; ++i) counts[i] += static_cast<double>(row.counts.at(i));
        };
        add_to(site.counts);
        const double weight = std::inner_product(weights_.begin(), weights_.end(), row.counts.begin(), 0.0);
        const bool walks_object = row.stride_bytes != 0 && object != nullptr;
        Walk& walk = site.walks[{row.stride_bytes, walks_object ? object->object.name : std::string_view{}}];
        // A site that no sample of time fell on still has a step.
        walk.weight += weight + static_cast<double>(most_events(row, plan_)) / 1024;
        if (row.stride_bytes != 0) walk.misses_by_instruction[row.code.offset] += most_events(row, plan_);
        weight_by_module_[row.code.module] += weight;
        if (object == nullptr) return;
        add_to(object->counts);
        site.weight_by_object[object->object.name] += weight;
    }

    [[nodiscard]] Counts by_event(const std::vector<double>& by_counter) const {
        Counts counts;
        for (const PlannedEvent& event : events_) {
            double& count = counts[event.name];
            for (const Term& term : event.terms) count += term.sign * by_counter[term.counter];
        }
        for (const auto& [metric, cycles] : cycles_)
            counts[metric] = rounded(std::inner_product(cycles.begin(), cycles.end(), by_counter.begin(), 0.0));
        return counts;
    }

    /// Keeps the noise of floating point out of the saved run.
    static double rounded(double cycles) { return std::max(0.0, std::round(cycles * 100) / 100); }

    /// In an unrolled loop several instructions miss in turn, and each steps that many times as far as the source.
    /// Where they are enough to cover every line, the walk is a stream.
    static std::int64_t stride_of(const SiteSum& site) {
        const auto& [key, walk] =
            *std::ranges::max_element(site.walks, {}, [](const auto& of) { return of.second.weight; });
        constexpr std::int64_t line_bytes = 64;
        constexpr std::int64_t longest_unrolled_step = 1024;
        const std::int64_t stride = key.first;
        std::uint64_t most = 0;
        for (const auto& [instruction, misses] : walk.misses_by_instruction) most = std::max(most, misses);
        const std::int64_t copies =
            std::ranges::count_if(walk.misses_by_instruction, [&](const auto& of) { return 2 * of.second > most; });
        const bool is_stream = std::abs(stride) <= std::min(copies * line_bytes, longest_unrolled_step);
        return is_stream ? std::clamp(stride, -line_bytes, line_bytes) : stride;
    }

    [[nodiscard]] Site finished_site(const SiteKey& key, const SiteSum& sum) const {
        const auto& [function, file, line, inlined_into, module, thread] = key;
        Site site{std::string{function},     std::string{file},   line,
                  std::string{inlined_into}, std::string{module}, by_event(sum.counts)};
        const auto weight_of = [](const auto& entry) { return entry.second; };
        site.stride_bytes = stride_of(sum);
        site.thread = thread;
        std::vector<std::pair<std::string_view, double>> objects{sum.weight_by_object.begin(),
                                                                 sum.weight_by_object.end()};
        std::ranges::stable_sort(objects, std::greater{}, weight_of);
        objects.resize(std::min(objects.size(), most_objects_per_site));
        const double whole = std::inner_product(weights_.begin(), weights_.end(), sum.counts.begin(), 0.0);
        for (const auto& [name, weight] : objects)
            if (weight >= least_share_of_site * whole) site.data.emplace(name, rounded(weight));
        return site;
    }

    void add_module_caveats() {
        double total = 0;
        for (const auto& [module, weight] : weight_by_module_) total += weight;
        for (const auto& [module, weight] : weight_by_module_)
            if (!modules_[module].problem.empty() && weight >= least_share_for_caveat * total)
                run_.add_caveat(modules_[module].short_name + ' ' + modules_[module].problem);
    }

    Run& run_;
    const Plan& plan_;
    std::size_t counters_;
    const Profile& profile_;
    std::vector<ModuleNames> modules_;
    /// Those whose total is available.
    std::vector<PlannedEvent> events_;
    /// What one count of each counter adds to each metric of time.
    std::map<std::string, std::vector<double>> cycles_;
    std::string ranking_;
    /// What one count of each counter weighs in the ranking.
    std::vector<double> weights_;
    std::map<SiteKey, SiteSum> sites_;
    std::map<std::tuple<ObjectKind, std::string, std::string, std::uint32_t>, ObjectSum> objects_;
    std::map<std::uint32_t, double> weight_by_module_;
};

}  // namespace

void add_profile(Run& run, const Plan& plan, const Profile& profile) { Attribution{run, plan, profile}.fill_run(); }

}  // namespace countersign
