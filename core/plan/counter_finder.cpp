#include "config/core_types.hpp"
#include "planner.hpp"
#include "support/default_backends.hpp"

#include <algorithm>

namespace countersign {
namespace {

/// What nearly every PMU has at least.
constexpr std::uint32_t usual_counters = 4;

CounterMask counters_of(const NativeEvent& event) {
    if (!event.leader.empty()) return 0;
    CounterMask general = event.counters.empty() ? any_general_counter : 0;
    for (const std::uint32_t counter : event.counters) general |= CounterMask{1} << counter;
    if (!event.fixed) return general;
    const CounterMask fixed = CounterMask{1} << (first_fixed_bit + *event.fixed);
    return event.event == 0 ? fixed : general | fixed;
}

}  // namespace

CounterFinder::CounterFinder(const ResolvedSelection& selected, ConfigFiles& configs, const ScheduleRequest& request,
                             const CounterBackend& backend, const Liveness& liveness)
    : selected_{selected},
      configs_{configs},
      request_{request},
      backend_{backend},
      liveness_{liveness},
      traits_{backend.traits()} {}

const CpuDescription& CounterFinder::cpu() {
    const CpuDescription& whole = selected_.name_scope().cpu();
    if (!traits_.programs_hardware) return whole;
    if (narrowed_cpu_) return *narrowed_cpu_;
    const std::vector<std::string>& pmus = configs_.pmu().pmus;
    if (whole.core_types.front().pmu.empty())
        return whole.generic && pmus.size() > 1 ? narrowed_cpu_.emplace(with_core_types(whole, pmus)) : whole;
    std::vector<CoreType>& types = narrowed_cpu_.emplace(whole).core_types;
    std::erase_if(types, [&](const CoreType& type) { return std::ranges::count(pmus, type.pmu) == 0; });
    if (types.empty()) types.push_back(whole.core_types.front());
    return *narrowed_cpu_;
}

bool CounterFinder::has_one_pmu() {
    // The kernel gives a raw code that names no PMU to the first type of core.
    return cpu().core_types.size() == 1 && configs_.pmu().pmus.size() < 2 &&
           cpu().core_types.front().pmu == selected_.name_scope().cpu().core_types.front().pmu;
}

CounterUse CounterFinder::use_of(const NativeTerm& term) {
    const NativeEvent& event = term.event;
    CounterUse use{.counter = {event.name, term.encoding, term.privilege.value_or(request_.privilege)},
                   .demand = {term.type, counters_of(event), event.alone, event.exclusive, event.event, event.extra},
                   .sign = term.sign,
                   .can_be_tried = event.leader.empty() && !event.sampled_only};
    if (has_one_pmu()) use.counter.encoding->pmu.clear();
    use.counter.encoding->precise = event.precise;
    use.counter.encoding->fixed = event.fixed;
    use.counter.encoding->sampled_only = event.sampled_only;
    if (const auto name = event.via.find(std::string{backend_.name()}); name != event.via.end())
        use = {.counter = {name->second, std::nullopt, use.counter.privilege}, .sign = term.sign};
    return use;
}

void CounterFinder::add_caveats(const WantedEvent& event, const Resolution& resolution) {
    const auto add = [&](const std::string& caveat) {
        if (caveats_given_.insert(caveat).second) caveats_.push_back(caveat);
    };
    std::set<std::size_t> types;
    for (const NativeTerm& term : resolution.terms) {
        types.insert(term.type);
        for (const auto& [key, erratum] : cpu().errata)
            if (is_among(erratum.events, term.event) && (!erratum.only_with_smt || configs_.pmu().smt))
                add("erratum " + erratum.id + ": " + erratum.text);
    }
    if (types.size() < cpu().core_types.size())
        add(event.name + " is counted only while the program runs on " + resolution.terms.front().encoding.pmu +
            "; pin it there for an exact count");
}

EventCounters CounterFinder::by_encoding(const WantedEvent& event, const Resolution& resolution) {
    EventCounters result{.meaning = resolution.meaning};
    for (const NativeTerm& term : resolution.terms) {
        const NativeEvent& native = term.event;
        if (!native.unavailable.empty() && !native.via.contains(std::string{backend_.name()}))
            return {.obstacle =
                        Obstacle{native.unavailable, native.via.empty() ? "" : "use -b " + native.via.begin()->first}};
        if (!native.leader.empty()) result.uses.push_back(use_of(leader_of(cpu(), term.type, native)));
        result.uses.push_back(use_of(term));
        if (auto obstacle = backend_.why_not(result.uses.back().counter)) return {.obstacle = std::move(obstacle)};
    }
    add_caveats(event, resolution);
    return result;
}

EventCounters CounterFinder::by_name(const WantedEvent& event, const EventSpelling& spelling) {
    const PortableEvent* portable = spelling.portable();
    CounterUse use{.counter = {.name = event.name, .privilege = request_.privilege}};
    if (portable != nullptr) {
        use.counter.name = portable->name;
        use.counter.privilege = spelling.privilege.value_or(request_.privilege);
        use.software = portable->source == PortableEvent::Source::kernel;
    }
    if (traits_.simulates && spelling.privilege.value_or(Privilege::user) != Privilege::user)
        return {.obstacle = Obstacle{"a simulation sees no kernel code", "use " + option_for(Role::hardware)}};
    const bool is_scarce = traits_.programs_hardware || traits_.counter_limit;
    if (is_scarce && !use.software && !event.from_backend_group) use.demand.counters = any_general_counter;
    use.can_be_tried = traits_.programs_hardware && !use.software;

    std::optional<Obstacle> obstacle = backend_.why_not(use.counter);
    if (!obstacle) return {.uses = {use}};
    if (portable == nullptr && !event.from_backend_group) {
        if (selected_.name_scope().is_native(event.name))
            return {.obstacle = Obstacle{
                        "it is a hardware event, which backend '" + std::string{backend_.name()} + "' does not count",
                        "use " + nearest_to_generic_event(spelling.base).value_or("a portable name") + ", or " +
                            option_for(Role::hardware)}};
        obstacle = selected_.unknown(event);
        if (event.must_be_known && !request_.allow_unknown) throw Error{*obstacle};
    } else if (portable != nullptr && traits_.programs_hardware && portable->source == PortableEvent::Source::model) {
        obstacle = simulate_instead("only a simulation knows why an access missed");
    } else if (portable != nullptr && traits_.programs_hardware && !use.software && cpu().generic &&
               !backend_.why_not({.name = "instructions", .privilege = use.counter.privilege})) {
        obstacle = or_simulate("no CPU file knows this processor, so only its architectural events are counted",
                               "make one from the vendor's files with `countersign import`");
    }
    return {.obstacle = std::move(obstacle)};
}

bool CounterFinder::is_dead(const WantedEvent& event, const std::vector<CounterUse>& uses) {
    const bool is_portable = EventSpelling{event.name}.portable() != nullptr;
    return std::ranges::any_of(uses, [&](const CounterUse& use) {
        if (!liveness_.is_silent(use.counter)) return false;
        // A portable sum may have a rare term, but some term must count on each type of core.
        const auto counts_beside_it = [&](const CounterUse& other) {
            return other.demand.pmu == use.demand.pmu && !liveness_.is_silent(other.counter);
        };
        return (is_portable && std::ranges::none_of(uses, counts_beside_it)) ||
               liveness_.is_dead(use.counter, cpu(), use.demand.pmu);
    });
}

EventCounters CounterFinder::counters_for(const WantedEvent& event) {
    EventCounters found = untried_counters_for(event);
    if (is_dead(event, found.uses)) return {.obstacle = dead_event(), .kind = UncountableEvent::Kind::dead};
    const auto is_silent = [&](const CounterUse& use) { return liveness_.is_silent(use.counter); };
    found.unproven = !found.uses.empty() && std::ranges::all_of(found.uses, is_silent) && configs_.pmu().may_filter;
    return found;
}

EventCounters CounterFinder::untried_counters_for(const WantedEvent& event) {
    const EventSpelling spelling{event.name};
    const PortableEvent* portable = spelling.portable();
    if (!traits_.programs_hardware || event.from_backend_group ||
        (portable != nullptr && portable->source != PortableEvent::Source::pmu))
        return by_name(event, spelling);
    Resolution resolution;
    try {
        resolution = resolve_event(cpu(), spelling);
    } catch (const Error&) {
        // The backend may have modifiers of its own, as LIKWID has counter names.
        if (portable != nullptr || backend_.why_not({.name = event.name, .privilege = request_.privilege})) throw;
    }
    if (resolution.obstacle) return {.obstacle = resolution.obstacle};
    return resolution.known() ? by_encoding(event, resolution) : by_name(event, spelling);
}

std::vector<Budget> CounterFinder::budgets() {
    if (!traits_.programs_hardware) return {{std::min(traits_.counter_limit.value_or(most_counters), most_counters)}};
    const PmuState& pmu = configs_.pmu();
    std::vector<Budget> all;
    for (std::size_t index = 0; index < cpu().core_types.size(); ++index) {
        const CoreType& type = cpu().core_types[index];
        std::uint32_t counters = type.counters.value_or(pmu.counters.value_or(usual_counters));
        // A guest sees no SMT even where its host has it on, and may be given fewer counters still.
        if (pmu.counters && pmu.pmus.size() < 2)
            counters = std::min(*pmu.counters, pmu.smt ? counters : type.counters_without_smt.value_or(counters));
        const std::uint32_t usable = std::min({counters, most_counters, traits_.counter_limit.value_or(most_counters)});
        // What a backend keeps for itself comes out of the half that an exclusive event leaves, too.
        const std::uint32_t half = counters / 2 - std::min(counters / 2, counters - usable);

        // Backends that count CPUs go round the kernel's scheduler.
        const bool through_kernel = traits_.scope == Scope::task;
        Budget budget{usable, through_kernel && pmu.smt ? half : usable};
        budget.extra_registers = type.extra_registers.value_or(budget.extra_registers);
        if (through_kernel && pmu.watchdog) {
            budget.held = any_general_counter;
            if (const auto cycles = type.portable.find("cycles"); cycles != type.portable.end())
                for (const NativeTerm& term : resolve_mapping(cpu(), index, cycles->second))
                    if (term.event.fixed) budget.held = CounterMask{1} << (first_fixed_bit + *term.event.fixed);
        }
        all.push_back(budget);
    }
    return all;
}

}  // namespace countersign
