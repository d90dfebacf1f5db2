#include "event_names.hpp"

#include "support/text.hpp"

#include <algorithm>
#include <array>

namespace countersign {

std::span<const PortableEvent> portable_events() {
    using enum PortableEvent::Source;
    static constexpr auto events = std::to_array<PortableEvent>({
        {"instructions", pmu, "retired instructions"},
        {"cycles", pmu, "core cycles"},
        {"branches", pmu, "retired branches"},
        {"branch_misses", pmu, "retired branches that were mispredicted"},
        {"elapsed", clock, "wall time, in ns"},
        {"task_clock", kernel, "time on a CPU, in ns"},
        {"page_faults", kernel, "page faults"},
        {"context_switches", kernel, "context switches"},
        {"loads", pmu, "data reads"},
        {"stores", pmu, "data writes"},
        {"l1i.misses", pmu, "instruction fetches that missed L1"},
        {"l1d.load_misses", pmu, "demand loads that missed L1"},
        {"l1d.store_misses", pmu, "stores that missed L1"},
        {"l2.load_misses", pmu, "demand loads that missed L2"},
        {"l2.store_misses", pmu, "stores that missed L2"},
        {"llc.load_misses", pmu, "demand loads that missed the last level"},
        {"llc.store_misses", pmu, "stores that missed the last level"},
        {"llc.references", pmu, "all requests that this task sent to the last level"},
        {"llc.misses", pmu, "all requests that this task sent past the last level"},
        {"dtlb.load_misses", pmu, "demand loads that missed the data TLB"},
        {"l1d.cold_misses", model, "L1 misses on a line's first use"},
        {"l1d.capacity_misses", model, "L1 misses that more ways would not prevent"},
        {"l1d.conflict_misses", model, "L1 misses that more ways would prevent"},
        {"l1d.sharing_misses", model, "L1 misses because another thread wrote the line"},
        {"l1d.false_sharing_misses", model, "sharing misses in which the threads used different bytes"},
        {"l1d.strided_misses", model, "L1 misses on a stride that a prefetcher would hide"},
        {"l2.cold_misses", model, "L2 misses on a line's first use"},
        {"l2.capacity_misses", model, "L2 misses that more ways would not prevent"},
        {"l2.conflict_misses", model, "L2 misses that more ways would prevent"},
        {"l2.sharing_misses", model, "L2 misses because another thread wrote the line"},
        {"l2.strided_misses", model, "L2 misses on a stride that a prefetcher would hide"},
        {"llc.cold_misses", model, "last-level misses on a line's first use"},
        {"llc.capacity_misses", model, "last-level misses that more ways would not prevent"},
        {"llc.conflict_misses", model, "last-level misses that more ways would prevent"},
        {"llc.strided_misses", model, "last-level misses on a stride that a prefetcher would hide"},
        {"model.core_cycles", model, "predicted cycles in which the core computes"},
        {"model.branch_cycles", model, "predicted cycles lost to mispredicted branches"},
        {"model.chain_cycles", model, "predicted cycles waiting for misses that come one after another"},
        {"model.overlap_cycles", model, "predicted cycles waiting for many scattered misses at once"},
        {"model.bandwidth_cycles", model, "predicted cycles waiting for a level's bandwidth"},
        {"model.conflict_cycles", model, "predicted cycles waiting for misses that share an L1 set"},
        {"model.prefetch_cycles", model, "predicted cycles waiting for a software prefetch that came too late"},
        {"model.tlb_cycles", model, "predicted cycles waiting for the TLB"},
        {"model.code_cycles", model, "predicted cycles waiting for instructions"},
        {"model.sharing_cycles", model, "predicted cycles waiting for lines that another thread wrote"},
        {"model.l2_cycles", model, "predicted cycles waiting for data from L2"},
        {"model.llc_cycles", model, "predicted cycles waiting for data from the last level"},
        {"model.memory_cycles", model, "predicted cycles waiting for data from memory"},
        {"model.variance", model, "the variance that sampling gives model_cycles, in squares of 1,000 cycles"},
    });
    return events;
}

std::vector<std::string> portable_names() {
    std::vector<std::string> names;
    for (const PortableEvent& event : portable_events()) names.emplace_back(event.name);
    return names;
}

const PortableEvent* portable_named(std::string_view name) {
    static constexpr auto perf_spellings =
        std::to_array<std::pair<std::string_view, std::string_view>>({{"cpu_cycles", "cycles"},
                                                                      {"branch_instructions", "branches"},
                                                                      {"faults", "page_faults"},
                                                                      {"cs", "context_switches"},
                                                                      {"duration_time", "elapsed"}});
    std::string wanted = lower_case(name);
    std::ranges::replace(wanted, '-', '_');
    for (const auto& [spelling, portable] : perf_spellings)
        if (wanted == spelling) wanted = portable;
    const auto found = std::ranges::find(portable_events(), wanted, &PortableEvent::name);
    return found != portable_events().end() ? &*found : nullptr;
}

std::optional<std::string> nearest_to_generic_event(std::string_view name) {
    static constexpr auto nearest = std::to_array<std::pair<std::string_view, std::string_view>>({
        {"cache-misses", "llc.misses"},
        {"cache-references", "llc.references"},
        {"l1-dcache-loads", "loads"},
        {"l1-dcache-stores", "stores"},
        {"l1-dcache-load-misses", "l1d.load_misses"},
        {"l1-dcache-store-misses", "l1d.store_misses"},
        {"l1-icache-load-misses", "l1i.misses"},
        {"llc-loads", "l2.load_misses"},
        {"llc-stores", "l2.store_misses"},
        {"llc-load-misses", "llc.load_misses"},
        {"llc-store-misses", "llc.store_misses"},
        {"dtlb-load-misses", "dtlb.load_misses"},
    });
    const std::string wanted = lower_case(name);
    for (const auto& [generic, portable] : nearest)
        if (wanted == generic) return std::string{portable};
    return std::nullopt;
}

std::string plain_native_name(std::string_view name) {
    const std::string lowered = lower_case(name);
    return lowered.substr(0, lowered.size() - (lowered.ends_with("_ps") ? 3 : 0));
}

EventSpelling::EventSpelling(std::string_view text) : whole{text} {
    std::vector<std::string> parts;
    if (const std::size_t open = text.find('/'), close = text.rfind('/'); open != close) {
        pmu = lower_case(text.substr(0, open));
        std::string inner =
            std::string{text.substr(open + 1, close - open - 1)} + ':' + std::string{text.substr(close + 1)};
        std::ranges::replace(inner, ',', ':');
        parts = split(inner, ':');
        if (parts.empty() || parts.front().find('=') != std::string::npos) parts.insert(parts.begin(), "");
    } else {
        parts = split(text, ':');
    }
    if (parts.empty()) return;
    base = parts.front();
    bool user = false;
    bool kernel = false;
    for (const std::string& part : std::span{parts}.subspan(1)) {
        std::string modifier = lower_case(part);
        if (modifier == "user") modifier = "u";
        if (modifier == "sup") modifier = "k";
        if (modifier.find_first_not_of("ukp") != std::string::npos) {
            modifiers.push_back(modifier);
            continue;
        }
        user |= modifier.find('u') != std::string::npos;
        kernel |= modifier.find('k') != std::string::npos;
    }
    if (user || kernel) privilege = !kernel ? Privilege::user : user ? Privilege::user_and_kernel : Privilege::kernel;
}

const PortableEvent* EventSpelling::portable() const {
    return modifiers.empty() && (pmu.empty() || pmu == "cpu") ? portable_named(base) : nullptr;
}

}  // namespace countersign
