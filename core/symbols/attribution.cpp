#include "attribution.hpp"

#include <countersign/hotspots.hpp>
#include "layout/object_layouts.hpp"
#include "objects.hpp"
#include "run/paths/call_graph.hpp"
#include "run/paths/path_builder.hpp"
#include "run/paths/sums.hpp"
#include "shared_lines.hpp"
#include "sources.hpp"
#include "strides.hpp"
#include "support/installed.hpp"
#include "support/lists.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace countersign {
namespace {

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

/// Gives a profile's addresses their paths of frames.
class PathNamer {
public:
    PathNamer(const Profile& profile, const std::vector<ModuleNames>& modules, PathBuilder& builder)
        : modules_{modules}, builder_{builder} {
        for (const ProfiledCall& call : profile.calls)
            paths_by_call_.push_back(path_of(call.caller, code_of(call.code)));
    }

    /// A number for each instruction.
    std::uint32_t code_of(const ModuleAddress& address) {
        const std::uint32_t code = codes_({address.module, static_cast<std::uint32_t>(address.offset >> 32U),
                                           static_cast<std::uint32_t>(address.offset)});
        if (code == frames_by_code_.size())
            frames_by_code_.push_back(mapped(frames_at(address, modules_),
                                             [&](const CallFrame& frame) { return builder_.add_frame(frame); }));
        return code;
    }

    std::uint32_t path_of(std::optional<std::uint32_t> call, std::uint32_t code) {
        std::optional<std::uint32_t> path = call ? std::optional{paths_by_call_.at(*call)} : std::nullopt;
        for (const std::uint32_t frame : frames_by_code_[code]) path = builder_.add_path(path, frame);
        return path.value();
    }

private:
    const std::vector<ModuleNames>& modules_;
    PathBuilder& builder_;
    Numbering<3> codes_;
    std::vector<std::vector<std::uint32_t>> frames_by_code_;
    std::vector<std::uint32_t> paths_by_call_;
};

/// Adds a profile's rows up by path and object.
class Attribution {
public:
    Attribution(Run& run, const Plan& plan, const Profile& profile) : run_{run}, plan_{plan}, profile_{profile} {
        std::vector<PlannedEvent> events;
        for (const PlannedEvent& event : plan.events)
            if (const Reading* total = run.reading(event.name);
                (total == nullptr || total->value) && event.name != model_variance)
                events.push_back(event);
        if (events.empty()) return;
        std::map<std::string, Counts> sums = cycles_of_events(run, events);
        ranking_ = sums.contains(exposed_cycles) ? exposed_cycles
                   : sums.contains(model_cycles) ? model_cycles
                                                 : events.front().name;
        for (const PlannedEvent& event : events) sums[event.name] = {{event.name, 1}};
        for (const auto& [name, factors] : sums) {
            PathCounts& counts = builder_.counts_of(name);
            for (const PlannedEvent& event : events)
                for (const Term& term : event.terms)
                    if (const double factor = term.sign * count_of(factors, event.name); factor != 0)
                        shares_[term.counter].push_back({&counts, factor, name == ranking_});
        }
    }

    void fill_run() {
        if (ranking_.empty()) return;
        weigh_rows();
        const std::vector<ModuleNames> modules = symbolize();
        std::vector<std::optional<double>> object_weights(profile_.objects.size());
        for (auto weight = weights_.begin(); const ProfileRow& row : profile_.rows) {
            if (row.object)
                object_weights.at(*row.object) = object_weights.at(*row.object).value_or(0) + weight->of_ranking;
            ++weight;
        }
        const std::vector<ObjectName> objects = name_objects(profile_, modules, types_, object_weights);

        PathNamer namer{profile_, modules, builder_};
        add_rows(namer, objects);
        const std::vector use_paths = mapped(profile_.shared_uses, [&](const ProfiledUse& use) {
            return namer.path_of(use.call, namer.code_of(use.code));
        });
        run_.paths = builder_.finish();
        const std::vector<PathEnds> ends = ends_of(run_.paths);
        const auto frame_at = [&](std::uint32_t path) { return run_.paths.tree[path].frame; };
        set_strides([&](std::uint32_t path) { return frame_at(ends[path].site); });
        add_up_paths(run_, ranking_);
        add_layouts(run_, profile_, objects, types_);
        run_.shared_lines = shared_lines_of(profile_, plan_,
                                            mapped(use_paths,
                                                   [&](std::uint32_t path) -> const CallFrame* {
                                                       return &run_.paths.frames[frame_at(ends[path].own)];
                                                   }),
                                            objects);
        run_.changed_sources = changed_sources(profile_, modules);
        const auto latency = [&](const std::string& level) { return count_of(plan_.timing, "latency." + level); };
        if (!plan_.timing.empty())
            run_.miss_cycles = {{"l1d", latency("l2")},
                                {"l2", latency("llc") - latency("l2")},
                                {"llc", latency("memory") - latency("llc")}};
        add_caveats(modules);
    }

private:
    /// What one count of a counter adds to an event or a metric of time.
    struct Share {
        PathCounts* counts;
        double factor;
        bool is_ranking;
    };
    struct RowWeight {
        double of_ranking = 0;
        /// The most that it counts of any event but time.
        std::uint64_t events = 0;
    };
    /// Where a row of the profile went.
    struct NamedRow {
        std::size_t row;
        std::uint32_t code;
        PathRow named;
    };

    void weigh_rows() {
        std::vector<double> factors(shares_.size());
        std::vector<std::uint64_t> masks;
        for (std::size_t counter = 0; counter < shares_.size(); ++counter) {
            for (const Share& share : shares_[counter]) factors[counter] += share.is_ranking ? share.factor : 0;
            masks.push_back(is_time_event(plan_.counters[counter].name) ? 0 : ~std::uint64_t{0});
        }
        weights_ = mapped(profile_.rows, [&](const ProfileRow& row) {
            if (row.counts.size() != factors.size()) throw Error{"the backend's profile does not match its plan"};
            RowWeight weight;
            for (std::size_t counter = 0; counter < factors.size(); ++counter) {
                if (row.counts[counter] == 0) continue;
                weight.of_ranking += factors[counter] * static_cast<double>(row.counts[counter]);
                weight.events = std::max(weight.events, row.counts[counter] & masks[counter]);
            }
            return weight;
        });
    }

    [[nodiscard]] std::vector<ModuleNames> symbolize() {
        std::vector<std::uint64_t> events(profile_.modules.size());
        for (std::size_t i = 0; i < weights_.size(); ++i) events.at(profile_.rows[i].code.module) += weights_[i].events;
        std::vector<ModuleNames> modules;
        load_on_demand<decltype(countersign_symbolize)>("libcountersign_symbols.so", "countersign_symbolize")(
            profile_, events, modules, types_);
        return modules;
    }

    void add_rows(PathNamer& namer, const std::vector<ObjectName>& objects) {
        std::vector<std::optional<std::uint32_t>> indexes(objects.size());
        const std::vector regions =
            mapped(profile_.region_sets, [&](const auto& of) { return builder_.add_regions(of); });
        for (std::size_t i = 0; i < profile_.rows.size(); ++i) {
            const ProfileRow& row = profile_.rows[i];
            if (std::ranges::none_of(row.counts, std::identity{})) continue;
            const std::uint32_t code = namer.code_of(row.code);
            if (row.object && !indexes[*row.object]) indexes[*row.object] = builder_.add_object(objects[*row.object]);
            const PathRow named{namer.path_of(row.call, code), row.object ? indexes[*row.object] : std::nullopt,
                                row.regions ? regions.at(*row.regions) : std::nullopt, row.thread};
            named_rows_.push_back({i, code, named});
            const std::uint32_t index = builder_.add_row(named);
            for (std::size_t counter = 0; counter < row.counts.size(); ++counter) {
                if (row.counts[counter] == 0) continue;
                for (const Share& share : shares_[counter])
                    share.counts->add(index, share.factor * static_cast<double>(row.counts[counter]));
            }
            if (row.fetched_bytes == 0) continue;
            builder_.counts_of(fetched_bytes).add(index, static_cast<double>(row.fetched_bytes));
            builder_.counts_of(used_bytes).add(index, static_cast<double>(row.used_bytes));
        }
    }

    template <class SiteOf>
    void set_strides(const SiteOf& site_of_path) {
        SiteStrides strides;
        for (const auto& [row, code, named] : named_rows_)
            strides.add(site_of_path(named.path), code, profile_.rows[row].stride_bytes, named.object,
                        weights_[row].of_ranking, weights_[row].events);
        for (const auto& [frame, stride_bytes] : strides.strides())
            run_.paths.frames[frame].stride_bytes = stride_bytes;
    }

    void add_caveats(const std::vector<ModuleNames>& modules) {
        std::vector<bool> is_cut;
        is_cut.reserve(profile_.calls.size());
        for (const ProfiledCall& call : profile_.calls)
            is_cut.push_back(profile_.modules[call.code.module].path == module_name::omitted_calls ||
                             (call.caller && is_cut[*call.caller]));
        std::vector<double> by_module(modules.size());
        double cut = 0;
        for (auto weight = weights_.begin(); const ProfileRow& row : profile_.rows) {
            if (row.call && is_cut[*row.call]) cut += weight->of_ranking;
            by_module[row.code.module] += (weight++)->of_ranking;
        }
        const double total = std::reduce(by_module.begin(), by_module.end());
        const auto is_notable = [&](double weight) { return weight > 0 && weight >= least_share_for_caveat * total; };
        for (std::size_t i = 0; i < modules.size(); ++i)
            if (!modules[i].problem.empty() && is_notable(by_module[i]))
                run_.add_caveat(modules[i].short_name + ' ' + modules[i].problem);
        if (is_notable(cut))
            run_.add_caveat(
                fmt::format("{:.0f}% of {} is on call paths that are known only in part, shown with {}; "
                            "inclusive costs may be that much too low",
                            100 * cut / total, ranking_, module_name::omitted_calls));
    }

    Run& run_;
    const Plan& plan_;
    const Profile& profile_;
    PathBuilder builder_;
    /// Empty if no event has a total.
    std::string ranking_;
    /// By counter.
    std::vector<std::vector<Share>> shares_{plan_.counters.size()};
    /// By row.
    std::vector<RowWeight> weights_;
    std::vector<NamedRow> named_rows_;
    ObjectTypes types_;
};

}  // namespace

void add_profile(Run& run, const Plan& plan, const Profile& profile) { Attribution{run, plan, profile}.fill_run(); }

}  // namespace countersign
