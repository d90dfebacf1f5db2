#include <countersign/plugin.hpp>
#include "pcm_raw.hpp"
#include "support/installed.hpp"
#include "support/pmu_checks.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace countersign::pcm {
namespace {

class PcmCounting final : public Counting {
public:
    explicit PcmCounting(std::vector<Counter> counters) : counters_{std::move(counters)}, totals_(counters_.size()) {}

    void start(const Target& target) override {
        if (counters_.empty()) return;
        tool_.emplace(target.pid, counters_);
        witness_.emplace(target.pid, false);
    }

    std::vector<Tally> read() override {
        try {
            if (tool_) totals_ = tool_->totals();
        } catch (const Error& refusal) {
            failure_ = refusal.obstacle();
            tool_.reset();
        }
        return totals_;
    }

    Outcome finish(int /*exit_status*/) override {
        read();
        if (!failure_ && witness_) failure_ = witness_->objection("PCM");
        tool_.reset();
        Outcome outcome;
        for (std::size_t i = 0; failure_ && i < totals_.size(); ++i) outcome.missing[i] = *failure_;
        return outcome;
    }

private:
    std::vector<Counter> counters_;
    std::vector<Tally> totals_;
    std::optional<PcmRaw> tool_;
    std::optional<PmuWitness> witness_;
    std::optional<Obstacle> failure_;
};

struct TrialResult {
    std::optional<Obstacle> obstacle;
    unsigned cpu_model = 0;
};

TrialResult count_own_work() {
    try {
        const Counter instructions{.name = "instructions"};
        PcmRaw tool{::getpid(), {&instructions, 1}};
        do_brief_known_work();
        if (tool.totals().front().count == 0) return {dead_counters("PCM")};
        return {.cpu_model = tool.cpu_model()};
    } catch (const Error& refusal) {
        return {refusal.obstacle()};
    }
}

/// The counts for `do_known_work`; none if PCM fails, or the PMU was not its own throughout.
std::vector<Tally> count_known_work(std::span<const Counter> counters) {
    try {
        PcmRaw tool{::getpid(), counters};
        const PmuWitness witness{0, false};
        do_known_work();
        std::vector<Tally> totals = tool.totals();
        if (witness.objection("PCM")) return {};
        return totals;
    } catch (const Error&) {
        return {};
    }
}

class PcmBackend final : public CounterBackend {
public:
    [[nodiscard]] std::string_view name() const noexcept override { return "pcm"; }
    [[nodiscard]] std::string_view summary() const noexcept override {
        return "the PMU through Intel PCM's pcm-raw; whole commands, in user space";
    }

    [[nodiscard]] Traits traits() const override {
        // Of four general counters the witness takes one, and so does PCM's cycle count if the watchdog has the fixed
        // one.
        const bool watchdog = first_line_of("/proc/sys/kernel/nmi_watchdog").value_or("0") != "0";
        return {.programs_hardware = true, .counter_limit = watchdog ? 2 : 3, .counts_commands = true};
    }

    [[nodiscard]] std::optional<Obstacle> why_unavailable() const override { return trial().obstacle; }

    [[nodiscard]] std::optional<Obstacle> why_not(const Counter& counter) const override {
        if (auto why = why_unavailable()) return why;
        if (counter.privilege != Privilege::user)
            return Obstacle{"PCM counts only user space for a process", "leave out --kernel, or use -b perf_event"};
        if (counter.encoding && !counter.encoding->pmu.empty())
            return Obstacle{"PCM cannot follow a process on a hybrid CPU", "use -b perf_event"};
        if (counter.encoding && counter.encoding->sampled_only)
            return Obstacle{"it needs PEBS, which PCM does not use", "use -b perf_event"};
        if (!counter.encoding && !is_fixed(counter))
            return Obstacle{"PCM counts only hardware events that the CPU file encodes", "use -b perf_event"};
        return std::nullopt;
    }

    [[nodiscard]] std::vector<std::size_t> silent_among(std::span<const Counter> counters) const override {
        std::vector<std::size_t> indexes;
        std::vector<Counter> countable;
        for (std::size_t i = 0; i < counters.size(); ++i) {
            if (why_not(counters[i])) continue;
            indexes.push_back(i);
            countable.push_back(counters[i]);
        }
        if (countable.empty()) return {};

        const std::vector<Tally> totals = count_known_work(countable);
        std::vector<std::size_t> silent;
        for (std::size_t i = 0; i < totals.size(); ++i)
            if (totals[i].count == 0) silent.push_back(indexes[i]);
        return silent;
    }

    [[nodiscard]] std::optional<Counter> own_llc_misses() const override {
        if (why_unavailable()) return std::nullopt;
        const auto number = [](const std::string& word) { return std::stoull(word, nullptr, 16); };
        for (const std::string& line : split(read_file(helper_path("pcm-l3miss.txt")), '\n')) {
            const std::vector<std::string> words = split(line, ' ');
            if (!line.starts_with('#') &&
                std::ranges::count(words.begin() + 1, words.end(), trial().cpu_model, number) != 0)
                return Counter{.name = "L3MISS", .encoding = Encoding{.config = number(words.front())}};
        }
        return std::nullopt;
    }

    [[nodiscard]] std::unique_ptr<Counting> count(const Plan& plan) override {
        return std::make_unique<PcmCounting>(plan.counters);
    }

private:
    [[nodiscard]] const TrialResult& trial() const {
        std::call_once(tried_, [&] { trial_ = count_own_work(); });
        return trial_;
    }

    mutable std::once_flag tried_;
    mutable TrialResult trial_;
};

}  // namespace
}  // namespace countersign::pcm

COUNTERSIGN_BACKEND_PLUGIN(countersign::pcm::PcmBackend);
