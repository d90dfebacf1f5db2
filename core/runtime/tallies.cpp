#include <countersign/plan.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace countersign {
namespace {

std::string_view pmu_of(const Plan& plan, const Term& term) {
    const std::optional<Encoding>& encoding = plan.counters[term.counter].encoding;
    return encoding ? encoding->pmu : std::string_view{};
}

Value never_ran() {
    return Value::missing(
        {"its counter was never scheduled, because others held the PMU", "count fewer events, or use --passes"});
}

std::string hexadecimal(std::uint64_t number) {
    std::array<char, 16> digits{};
    return {digits.data(), std::to_chars(digits.begin(), digits.end(), number, 16).ptr};
}

}  // namespace

Value value_of(const PlannedEvent& event, const Plan& plan, std::span<const Tally> tallies, Quality exact) {
    if (event.unproven && std::ranges::all_of(event.terms, [&](Term term) { return tallies[term.counter].count == 0; }))
        return Value::missing(
            {"it read 0 here and in a trial, as an event does that a hypervisor filters or the CPU lacks",
             "count it on a program that surely causes it, to see whether it works"});
    if (const Term& only = event.terms.front(); event.terms.size() == 1 && only.sign > 0)
        if (const Tally& tally = tallies[only.counter]; tally.running_ns >= tally.enabled_ns)
            return Value::of(static_cast<double>(tally.count), exact);

    // On a hybrid CPU each core type's counter runs only while the task is on such a core. That is no multiplexing:
    // the types' shares add up to the whole, and a type that the task never visited adds nothing.
    double total = 0;
    double covered_share = 0;
    double least_share_within_type = 1;
    for (const Term& term : event.terms) {
        double type_share = 0;
        const Term* first_of_type = nullptr;
        for (const Term& other : event.terms) {
            if (pmu_of(plan, other) != pmu_of(plan, term)) continue;
            type_share = std::max(type_share, tallies[other.counter].running_share());
            if (first_of_type == nullptr) first_of_type = &other;
        }
        if (type_share == 0) continue;
        if (first_of_type == &term) covered_share += type_share;
        const double share = tallies[term.counter].running_share() / type_share;
        if (share == 0) return never_ran();
        least_share_within_type = std::min(least_share_within_type, share);
        total += term.sign * static_cast<double>(tallies[term.counter].count) / share;
    }
    if (covered_share == 0) return never_ran();

    // The types' times are read at slightly different moments, so their sum may fall just short.
    const bool hybrid = !pmu_of(plan, event.terms.front()).empty();
    if (covered_share > (hybrid ? 0.999 : 1)) covered_share = 1;
    // A difference of two counters can fall below zero by their own error; a count cannot.
    Value value = Value::of(std::round(std::max(0.0, total) / covered_share), exact);
    if (const double share = covered_share * least_share_within_type; share < 1) {
        value.quality = std::max(exact, Quality::scaled);
        value.running_share = share;
    }
    return value;
}

std::string encoding_text(const PlannedEvent& event, const Plan& plan) {
    std::string text;
    for (const Term& term : event.terms) {
        const std::optional<Encoding>& encoding = plan.counters[term.counter].encoding;
        if (!encoding) continue;
        if (term.sign < 0 || !text.empty()) text += term.sign < 0 ? '-' : '+';
        if (!encoding->pmu.empty()) text += encoding->pmu + '/';
        text += 'r' + hexadecimal(encoding->config);
        if (encoding->config1 != 0) text += ":0x" + hexadecimal(encoding->config1);
    }
    return text;
}

}  // namespace countersign
