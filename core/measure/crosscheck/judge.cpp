#include <countersign/crosscheck.hpp>
#include "rank_test.hpp"
#include "support/lists.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace countersign {
namespace {

using Readings = std::vector<const Reading*>;

/// The tolerance is a share of at least this, since a few events more or less are no disagreement.
constexpr double least_reference_count = 4000;
/// How often noise alone may give a `disagree` anywhere in a run, each time that it is judged. Over all rounds that
/// comes to about three times this.
constexpr double false_alarm_rate = 0.0002;
/// After this many rounds, a difference that noise would give this often is taken for noise.
constexpr std::size_t rounds_for_noise = 10;
constexpr double chance_for_noise = 0.01;

bool is_modelled(const Reading& reading) { return reading.quality == Quality::simulated; }
bool counts_cpus(const Reading& reading) { return reading.scope == Scope::cpu; }

bool count_the_same(const Reading& one, const Reading& other) {
    // An encoding says all there is to say; the words for it may differ.
    return is_modelled(one) == is_modelled(other) && one.privilege == other.privilege &&
           one.encoding == other.encoding && (!one.encoding.empty() || one.meaning == other.meaning);
}

std::vector<double> samples_of(const Reading& reading) {
    return reading.samples.empty() ? std::vector{*reading.value} : reading.samples;
}

std::string backend_list(const Readings& readings) {
    std::vector<std::string> names = mapped(readings, &Reading::backend);
    const std::string last = std::move(names.back());
    names.pop_back();
    return names.empty() ? last : joined(names, ", ") + " and " + last;
}

/// "r412e" as "2E.41 (r412e)": vendors' manuals give the event first, and then the unit mask.
std::string spelled_both_ways(const std::string& encoding) {
    const std::string_view raw = std::string_view{encoding}.substr(0, encoding.find(':'));
    const std::optional config = raw.starts_with('r') ? number_in<std::uint16_t>(raw.substr(1), 16) : std::nullopt;
    if (!config) return encoding;
    return fmt::format("{:02X}.{:02X} ({})", *config & 0xffU, *config >> 8U, encoding);
}

double gap_between(const Reading& low, const Reading& high) {
    return (*high.value - *low.value) / std::max(*high.value, least_reference_count);
}

std::string difference_text(const Reading& low, const Reading& high) {
    if (*low.value <= 0) return fmt::format("{} counts {:.0f} and {} none", high.backend, *high.value, low.backend);
    return fmt::format("{} counts {:.1f}% more than {}", high.backend, 100 * (*high.value / *low.value - 1),
                       low.backend);
}

class Judge {
public:
    Judge(const Run& run, double tolerance, std::size_t pairs)
        : settings_{run.settings}, tolerance_{tolerance}, pairs_{static_cast<double>(pairs)} {}

    void add(const Readings& all) {
        std::vector<Readings> classes;
        Readings lacking;
        for (const Reading* reading : all) {
            const auto fits = [&](const Readings& each) { return count_the_same(*each.front(), *reading); };
            const auto found = std::ranges::find_if(classes, fits);
            (!reading->value ? lacking : found != classes.end() ? *found : classes.emplace_back()).push_back(reading);
        }
        for (const Readings& comparable : classes)
            if (comparable.size() > 1) compare_scopes(comparable);
        if (classes.size() > 1)
            explain_classes(classes);
        else if (classes.empty())
            pronounce(all, Agreement::not_comparable, "no backend counts it: " + all.front()->reason);
        else if (classes.front().size() == 1)
            pronounce(all, Agreement::not_comparable, "only " + backend_list(classes.front()) + " counts it");
    }

    Judgement judgement;

private:
    struct Comparison {
        const Reading* lowest;
        const Reading* highest;
        Agreement agreement;
        std::string reason;

        [[nodiscard]] bool differs() const { return agreement == Agreement::disagree; }
    };

    void pronounce(const Readings& readings, Agreement agreement, std::string reason) {
        const Reading& first = *readings.front();
        judgement.verdicts.push_back(
            {first.event, first.region, mapped(readings, &Reading::backend), agreement, std::move(reason)});
    }

    /// A known cause for `low` to be lower than `high` that is no fault of either.
    [[nodiscard]] std::optional<std::string> excuse_for(const Reading& low, const Reading& high) const {
        if (std::max(low.quality, high.quality) == Quality::scaled) return "a multiplexed count is an estimate";
        if (is_modelled(low) && low.event.starts_with("l1") && settings_.contains(setting_key::private_caches))
            return "the simulator gives each thread an L1 of its own, and other models have one for all";
        if (is_modelled(low) && settings_.contains(setting_key::watches_clock))
            return "the program keeps reading the clock, and each model runs it at another speed";
        if (low.region) return std::nullopt;
        if (settings_.contains(setting_key::left_running))
            return "the program leaves processes running, which each backend stops counting at another moment";
        if (const auto omission = settings_.find(setting_key::omitted_by(low.backend)); omission != settings_.end())
            return "scope differs: " + low.backend + " leaves out " + omission->second;
        return std::nullopt;
    }

    /// Nothing if they agree.
    std::optional<Comparison> compare_pair(const Reading& low, const Reading& high) {
        if (gap_between(low, high) <= tolerance_) return std::nullopt;
        const auto verdict = [&](Agreement agreement, const std::string& rest) {
            return Comparison{&low, &high, agreement, difference_text(low, high) + ", " + rest};
        };
        if (const std::optional<std::string> excuse = excuse_for(low, high))
            return verdict(Agreement::not_comparable, "but " + *excuse);
        const std::vector<double> lower = samples_of(low);
        const std::vector<double> higher = samples_of(high);
        const double chance = chance_of_separation(lower, higher);
        if (chance * pairs_ < false_alarm_rate)
            return verdict(
                Agreement::disagree,
                fmt::format("beyond both the run-to-run noise and the tolerance of {:g}%", 100 * tolerance_));
        if (std::min(lower.size(), higher.size()) >= rounds_for_noise && chance >= chance_for_noise)
            return verdict(Agreement::agree, "within the run-to-run noise");
        judgement.wants_more_repeats = true;
        return verdict(Agreement::not_comparable, "in too few rounds to tell that from noise");
    }

    Comparison compare(const Readings& readings) {
        Readings sorted = readings;
        std::ranges::stable_sort(sorted, {}, [](const Reading* reading) { return *reading->value; });
        // Every pair, because one noisy backend at either end must not hide a difference between two steady ones.
        std::optional<Comparison> worst;
        for (auto low = sorted.begin(); low != sorted.end(); ++low) {
            for (auto high = sorted.end() - 1; high != low; --high) {
                std::optional<Comparison> pair = compare_pair(**low, **high);
                if (!pair) continue;
                if (pair->differs()) return *pair;
                if (!worst || pair->agreement > worst->agreement) worst = std::move(pair);
            }
        }
        return worst.value_or(Comparison{sorted.front(), sorted.back(), Agreement::agree,
                                         fmt::format("within the tolerance of {:g}%", 100 * tolerance_)});
    }

    void compare_values(const Readings& readings, const std::string& note = {}) {
        const Comparison result = compare(readings);
        pronounce(readings, result.agreement, result.reason + note);
        judgement.verdicts.back().within_noise =
            result.agreement == Agreement::agree && gap_between(*result.lowest, *result.highest) > tolerance_;
    }

    /// A CPU's count includes other tasks, so being higher than the program's own is no fault.
    void compare_scopes(const Readings& readings) {
        Readings tasks;
        Readings cpus;
        for (const Reading* reading : readings) (counts_cpus(*reading) ? cpus : tasks).push_back(reading);
        if (tasks.empty() || cpus.empty()) return compare_values(readings);
        if (tasks.size() > 1 && compare(tasks).differs()) return compare_values(readings);
        const Comparison result = compare(readings);
        if (!result.differs() || !counts_cpus(*result.highest))
            return compare_values(readings,
                                  "; " + backend_list(cpus) + " counts the CPU that the program is pinned to");
        if (tasks.size() > 1) compare_values(tasks);
        pronounce(readings, Agreement::not_comparable,
                  fmt::format("scope differs: {} counts a whole CPU, other tasks included, and reads {:.2f}x {}",
                              result.highest->backend, *result.highest->value / std::max(1.0, *result.lowest->value),
                              result.lowest->backend));
    }

    void explain_classes(const std::vector<Readings>& classes) {
        const auto first_where = [&](bool modelled) {
            const auto found =
                std::ranges::find(classes, modelled, [](const Readings& each) { return is_modelled(*each[0]); });
            return found == classes.end() ? nullptr : found->front();
        };
        Readings all;
        std::vector<std::string> parts;
        for (const Readings& each : classes) {
            all.insert(all.end(), each.begin(), each.end());
            const Reading& reading = *each.front();
            const auto has = [&](const auto& differs) {
                return std::ranges::any_of(classes, [&](const Readings& other) {
                    return is_modelled(*other.front()) == is_modelled(reading) && differs(*other.front());
                });
            };
            const std::string subject = backend_list(each) + (each.size() > 1 ? " count " : " counts ");
            if (has([&](const Reading& other) { return other.privilege != reading.privilege; }))
                parts.push_back("privilege: " + subject +
                                std::string{name_of(reading.privilege.value_or(Privilege::user))} + " code");
            else if (has([&](const Reading& other) { return &other != &reading; }))
                parts.push_back(subject + (reading.encoding.empty() ? "" : spelled_both_ways(reading.encoding) + ", ") +
                                (reading.meaning.empty() ? "an event of unknown meaning" : reading.meaning));
        }
        const Reading* model = first_where(true);
        const Reading* hardware = first_where(false);
        if (model != nullptr && hardware != nullptr)
            parts.push_back("a model against hardware: " +
                            (*hardware->value > 0 ? fmt::format("{} is {:.3g}x {}", model->backend,
                                                                *model->value / *hardware->value, hardware->backend)
                                                  : hardware->backend + " counts none"));
        pronounce(all, Agreement::not_comparable, joined(parts, "; "));
    }

    const std::map<std::string, std::string>& settings_;
    double tolerance_;
    double pairs_;
};

}  // namespace

Judgement judge(const Run& run, double tolerance) {
    std::vector<Readings> rows;
    std::map<std::pair<std::optional<std::string>, std::string>, std::size_t> row_of;
    std::size_t pairs = 0;
    for (const Reading& reading : run.readings) {
        // No backend counts wall time, so there is nothing to check.
        if (!reading.is_total() || reading.event == "elapsed") continue;
        const std::size_t index = row_of.try_emplace({reading.region, reading.event}, rows.size()).first->second;
        Readings& row = index < rows.size() ? rows[index] : rows.emplace_back();
        pairs += row.size();
        row.push_back(&reading);
    }
    std::ranges::stable_sort(rows, {}, [](const Readings& row) { return row.front()->region.has_value(); });
    Judge judge{run, tolerance, pairs};
    for (const Readings& row : rows) judge.add(row);
    return std::move(judge.judgement);
}

}  // namespace countersign
