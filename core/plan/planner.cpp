#include "planner.hpp"

#include "support/default_backends.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace countersign {
namespace {

class Planner {
public:
    Planner(const ResolvedSelection& selected, ConfigFiles& configs, const ScheduleRequest& request,
            const CounterBackend& backend, Liveness& liveness)
        : selected_{selected},
          request_{request},
          backend_{backend},
          liveness_{liveness},
          finder_{selected, configs, request, backend, liveness} {}

    /// Nothing if a trial has found a silent counter, which the next attempt takes into account.
    std::optional<Schedule> schedule() {
        for (const WantedEvent& wanted : selected_.events()) add_entry(wanted.name, counters_for(wanted));
        if (std::ranges::any_of(demands_, &Demand::counters)) budgets_ = finder_.budgets();
        Schedule result{.recipes = selected_.recipes(), .caveats = finder_.caveats()};
        if (request_.passes) result.split = split_oversized();

        // Each batch is a list of events whose counters are opened side by side.
        const Packer packer = make_packer();
        const Members left_out = cut_down_to_fit(packer);
        const std::vector<Members> batches = batches_of(packer);
        if (finds_silent_counter(packer, batches)) return std::nullopt;
        result.passes.resize(request_.passes ? std::max<std::size_t>(batches.size(), 1) : 1);
        for (std::size_t i = 0; i < batches.size(); ++i)
            add_batch(result.passes[request_.passes ? i : 0], batches[i], packer.groups(packer.demands_of(batches[i])));
        add_batch(result.passes.front(), software_, {packer.demands_of(software_)});
        if (result.passes.size() > 1)
            result.caveats.push_back(fmt::format(
                "the events were counted over {} runs, so they fit together only if the program repeats its work",
                result.passes.size()));

        for (std::size_t event = 0; event < selected_.events().size(); ++event) {
            if (std::ranges::count(left_out, event) != 0) continue;
            const WantedEvent& wanted = selected_.events()[event];
            result.events.push_back(wanted.name);
            if (const std::optional<Obstacle>& obstacle = entries_[event].obstacle)
                result.uncountable.push_back({wanted.name, *obstacle, wanted.named, entries_[event].kind});
        }
        account_for(left_out, result);
        return result;
    }

private:
    /// A wanted event, at its index in the selection, or after those one term of a split event.
    struct Entry : EventCounters {
        std::string name;
        /// For each of `uses`, its index in `counters_`.
        Members counters;
    };

    EventCounters counters_for(const WantedEvent& wanted) {
        const PortableEvent* portable = portable_named(wanted.name);
        const bool is_clock = portable != nullptr && portable->source == PortableEvent::Source::clock;
        return is_clock ? EventCounters{} : finder_.counters_for(wanted);
    }

    void add_entry(const std::string& name, EventCounters found) {
        Entry& entry = entries_.emplace_back(Entry{std::move(found), name});
        for (const CounterUse& use : entry.uses) {
            const Counter& counter = use.counter;
            const Encoding encoding = counter.encoding.value_or(Encoding{});
            const auto [index, is_new] =
                counter_indexes_.try_emplace({counter.encoding ? "" : counter.name, encoding.config, encoding.config1,
                                              counter.privilege, use.demand.pmu},
                                             counters_.size());
            if (is_new) {
                counters_.push_back(counter);
                demands_.push_back(use.demand);
                if (use.can_be_tried) triable_.insert(index->second);
            }
            if (use.sign == 0) leaders_.insert(index->second);
            entry.counters.push_back(index->second);
        }
        if (!entry.uses.empty()) (entry.uses.front().software ? software_ : hardware_).push_back(entries_.size() - 1);
    }

    [[nodiscard]] Packer make_packer() const { return {budgets_, demands_, mapped(entries_, &Entry::counters)}; }

    /// What a pass must fit for all its counts to be exact.
    [[nodiscard]] Packer with_room_for_regions(const Packer& packer) const {
        const Traits traits = backend_.traits();
        const bool shares_pmu = traits.programs_hardware && traits.snapshots && traits.scope == Scope::task;
        return request_.passes && request_.marked && shares_pmu ? packer.opening_each_twice() : packer;
    }

    [[nodiscard]] bool each_counter_fits(const Packer& packer, std::size_t event) const {
        return std::ranges::all_of(entries_[event].counters,
                                   [&](std::size_t use) { return packer.demands_fit({use}); });
    }

    std::vector<SplitEvent> split_oversized() {
        const Packer packer = with_room_for_regions(make_packer());
        // A leader must stay with its event, and only one run tells how the time was shared among core types.
        const auto can_stand_alone = [](const CounterUse& use) {
            return use.sign != 0 && use.counter.encoding.value_or(Encoding{}).pmu.empty();
        };
        std::vector<SplitEvent> split;
        for (const std::size_t event : std::exchange(hardware_, {})) {
            const Entry whole = entries_[event];
            if (packer.events_fit({event}) || !each_counter_fits(packer, event) ||
                !std::ranges::all_of(whole.uses, can_stand_alone)) {
                hardware_.push_back(event);
                continue;
            }
            std::vector<SplitEvent::Term>& terms = split.emplace_back(SplitEvent{whole.name}).terms;
            for (CounterUse use : whole.uses) {
                terms.push_back(
                    {fmt::format("{} (part {})", whole.name, terms.size() + 1), std::exchange(use.sign, 1)});
                add_entry(terms.back().name, {.uses = {use}, .meaning = whole.meaning});
            }
        }
        return split;
    }

    /// Drops what a set with priorities cannot count exactly, if nothing else wants the PMU. Returns those events.
    Members cut_down_to_fit(const Packer& packer) {
        const Members& priority = selected_.priority();
        const auto is_named = [&](std::size_t event) { return selected_.events()[event].named; };
        if (priority.empty() || request_.passes || std::ranges::any_of(hardware_, is_named)) return {};
        std::ranges::stable_sort(hardware_, {}, [&](std::size_t event) { return std::ranges::find(priority, event); });
        Members left_out;
        hardware_ = packer.first_that_fit(hardware_, left_out);
        return left_out;
    }

    /// A metric goes with its events.
    void account_for(const Members& left_out, Schedule& result) const {
        if (left_out.empty()) return;
        const std::vector<Members> formulas = selected_.formulas();
        for (std::size_t metric = 0; metric < formulas.size(); ++metric)
            if (std::ranges::find_first_of(formulas[metric], left_out) != formulas[metric].end())
                result.recipes.definitions[metric].hidden = true;
        const std::vector<std::string> names =
            mapped(left_out, [&](std::size_t event) { return entries_[event].name; });
        result.caveats.push_back("no counter is left for " + joined(names, ", ") +
                                 "; --passes counts everything, and -e chooses other events");
    }

    bool finds_silent_counter(const Packer& packer, const std::vector<Members>& batches) {
        bool found = false;
        for (const Members& batch : batches) {
            for (const Members& group : packer.groups(packer.demands_of(batch))) {
                std::vector<Counter> counters;
                for (const std::size_t counter : group)
                    if (triable_.contains(counter)) counters.push_back(counters_[counter]);
                found |= liveness_.try_out(counters);
            }
        }
        return found;
    }

    static void refuse_for_want_of_counter(Entry& entry) {
        entry.obstacle = {"none of the counters that can count it is free",
                          "check 'counters' in the CPU file, and kernel.nmi_watchdog"};
        entry.kind = UncountableEvent::Kind::no_counter;
    }

    std::vector<Members> batches_of(const Packer& packer) {
        const bool multiplexes = backend_.traits().multiplexes;
        const Packer roomy = with_room_for_regions(packer);
        Members fitting;
        Members crowding;
        Members oversized;
        for (const std::size_t event : hardware_) {
            if (roomy.events_fit({event}))
                fitting.push_back(event);
            else if (packer.events_fit({event}))
                crowding.push_back(event);
            else if (!each_counter_fits(packer, event))
                refuse_for_want_of_counter(entries_[event]);
            else if (multiplexes)
                oversized.push_back(event);
            else
                entries_[event].obstacle = {"it adds up more counters than can run together",
                                            "use --passes, or " + option_for(Role::hardware) + ", which multiplexes"};
        }
        if (!multiplexes && !request_.passes && !packer.events_fit(fitting)) return {what_fits(packer, fitting)};
        const std::vector<Members> formulas = selected_.formulas();
        std::vector<Members> batches = roomy.bins(fitting, formulas);
        for (Members& batch : packer.bins(crowding, formulas)) batches.push_back(std::move(batch));
        if (!oversized.empty()) batches.push_back(oversized);
        return batches;
    }

    Members what_fits(const Packer& packer, Members events) {
        // What was asked for by name comes first, and then the last level, which matters most.
        std::ranges::stable_sort(events, {}, [&](std::size_t event) {
            const WantedEvent& wanted = selected_.events()[event];
            return wanted.named ? 0 : wanted.name.starts_with("llc.") ? 1 : 2;
        });
        Members left_out;
        Members kept = packer.first_that_fit(events, left_out);
        for (const std::size_t event : left_out)
            entries_[event].obstacle = {
                fmt::format("no counter is left for it, and backend '{}' does not multiplex", backend_.name()),
                "use --passes, or count fewer events"};
        return kept;
    }

    void add_batch(Plan& plan, const Members& events, const std::vector<Members>& groups) const {
        std::map<std::size_t, std::uint32_t> index_in_plan;
        for (Members group : groups) {
            // The kernel's groups hold one PMU's events each, with the leader first.
            std::ranges::stable_sort(
                group, {}, [&](std::size_t use) { return std::pair{demands_[use].pmu, !leaders_.contains(use)}; });
            for (std::size_t i = 0; i < group.size(); ++i) {
                const bool begins = i == 0 || demands_[group[i]].pmu != demands_[group[i - 1]].pmu;
                Counter counter = counters_[group[i]];
                counter.group = plan.counters.empty() ? 0 : plan.counters.back().group + (begins ? 1 : 0);
                index_in_plan[group[i]] = static_cast<std::uint32_t>(plan.counters.size());
                plan.counters.push_back(std::move(counter));
            }
        }
        for (const std::size_t event : events) {
            const Entry& entry = entries_[event];
            PlannedEvent planned{.name = entry.name, .meaning = entry.meaning, .unproven = entry.unproven};
            for (std::size_t i = 0; i < entry.uses.size(); ++i)
                if (const std::int32_t sign = entry.uses[i].sign; sign != 0)
                    planned.terms.push_back({index_in_plan.at(entry.counters[i]), sign});
            plan.events.push_back(std::move(planned));
        }
    }

    const ResolvedSelection& selected_;
    const ScheduleRequest& request_;
    const CounterBackend& backend_;
    Liveness& liveness_;
    CounterFinder finder_;
    /// Empty if nothing needs a counter of the PMU.
    std::vector<Budget> budgets_;
    /// Each distinct counter once, and what it asks of the PMU.
    std::vector<Counter> counters_;
    std::vector<Demand> demands_;
    std::map<std::tuple<std::string, std::uint64_t, std::uint64_t, Privilege, std::size_t>, std::size_t>
        counter_indexes_;
    std::set<std::size_t> leaders_;
    std::set<std::size_t> triable_;
    std::vector<Entry> entries_;
    /// These two hold indexes of entries.
    Members hardware_;
    Members software_;
};

}  // namespace

Schedule plan_schedule(const ResolvedSelection& selected, ConfigFiles& configs, const ScheduleRequest& request,
                       const CounterBackend& backend) {
    Liveness liveness{backend};
    // Each counter is tried once, so this ends.
    while (true)
        if (auto schedule = Planner{selected, configs, request, backend, liveness}.schedule())
            return std::move(*schedule);
}

}  // namespace countersign
