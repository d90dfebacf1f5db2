#include "sample_notes.hpp"

#include "support/text.hpp"

#include <cmath>
#include <numeric>

namespace countersign::perf {

void describe_samples(Outcome& outcome, const Plan& plan, const SampleLog::Totals& totals,
                      std::span<const std::uint64_t> periods, std::span<const Tally> tallies) {
    constexpr std::uint64_t few_samples = 100;
    std::vector<std::string> period_texts;
    std::vector<std::string> skidding;
    // By event, since a term of a sum, or a type of core that the program never used, may well have no samples.
    for (const PlannedEvent& event : plan.events) {
        std::uint64_t samples = 0;
        std::uint64_t exact_samples = 0;
        double sampled = 0;
        double counted = 0;
        for (const Term& term : event.terms) {
            samples += totals.samples[term.counter];
            exact_samples += totals.exact_samples[term.counter];
            sampled += static_cast<double>(totals.samples[term.counter] * periods[term.counter]);
            counted += static_cast<double>(tallies[term.counter].count);
        }
        const std::uint64_t period = periods[event.terms.front().counter];
        period_texts.push_back(std::to_string(period) + (plan.events.size() > 1 ? " for " + event.name : ""));
        if (event.name != "page_faults" && (samples == 0 || exact_samples < samples)) skidding.push_back(event.name);
        if (samples < few_samples && period > 1)
            outcome.caveats.push_back(event.name + " has only " + std::to_string(samples) +
                                      " samples, so its shares are rough; lower --period");
        // The kernel announces a loss only with the next record that fits, so the last one shows only here.
        else if (sampled < 0.95 * counted)
            outcome.caveats.push_back("samples cover only " + std::to_string(std::lround(100 * sampled / counted)) +
                                      "% of " + event.name + ", so its sites add up to less than its total");
    }
    const std::uint64_t all_samples = std::reduce(totals.samples.begin(), totals.samples.end());
    outcome.settings = {{setting_key::period, joined(period_texts, ", ")},
                        {setting_key::samples, std::to_string(all_samples)},
                        {setting_key::lost_samples, std::to_string(totals.lost)},
                        {setting_key::skid, skidding.empty() ? "none" : "possible for " + joined(skidding, ", ")}};
    if (plan.sampled_region) outcome.settings[setting_key::sampled_region] = *plan.sampled_region;
    if (20 * totals.with_borrowed_stack > all_samples)
        outcome.caveats.push_back(std::to_string(100 * totals.with_borrowed_stack / all_samples) +
                                  "% of the samples came too fast to keep their stacks, and share the call paths of "
                                  "others at the same instruction; raise --period");
    if (totals.lost > 0) outcome.caveats.push_back(std::to_string(totals.lost) + " samples were lost; raise --period");
    if (!totals.throttled.empty())
        outcome.caveats.emplace_back("the kernel throttled sampling, so busy phases have too few; raise --period");
}

}  // namespace countersign::perf
