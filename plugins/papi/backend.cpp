// PAPI may exit or hang, so a helper program tries events and counts commands. Only regions use it in our own process.

#include <countersign/plugin.hpp>
#include "event_set.hpp"
#include "snapshot.hpp"
#include "support/helper_process.hpp"
#include "support/installed.hpp"
#include "support/pmu_checks.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace countersign::papi {
namespace {

constexpr const char* helper_name = "papi-helper";
/// Set for a program whose events PAPI is already counting from outside. A trial there would be counted too.
constexpr const char* tried_variable = "COUNTERSIGN_PAPI_TRIED";

std::vector<std::string> with_events(std::vector<std::string> arguments, std::span<const Counter> counters) {
    std::ranges::move(distinct_names(counters), std::back_inserter(arguments));
    return arguments;
}

std::optional<Encoding> encoding_in(const Reply& reply) {
    if (reply.words.size() != 2) return std::nullopt;
    return encoding_in_registers(std::stoull(reply.words[0]), std::stoull(reply.words[1]));
}

std::string privilege_of(std::span<const Counter> counters) {
    const Privilege privilege = counters.front().privilege;
    for (const Counter& counter : counters)
        if (counter.privilege != privilege && event_name(counter).starts_with("PAPI_"))
            throw Error{"PAPI counts a preset such as " + counter.name + " in the same code as the first event",
                        "give all events the same privilege level"};
    return std::string{name_of(privilege)};
}

class PapiCounting final : public Counting {
public:
    explicit PapiCounting(std::vector<Counter> counters) : counters_{std::move(counters)}, totals_(counters_.size()) {}

    void prepare(Launch& launch) override { launch.environment[tried_variable] = "1"; }

    void start(const Target& target) override {
        if (counters_.empty()) return;
        helper_.emplace("PAPI", with_events({helper_path(helper_name), "count", privilege_of(counters_),
                                             std::to_string(target.pid)},
                                            counters_));
        std::ignore = helper_->reply().checked();
    }

    std::vector<Tally> read() override {
        if (!helper_) return totals_;
        helper_->channel().send("read");
        const Reply reply = helper_->reply();
        failure_ = reply.obstacle;
        if (failure_) helper_.reset();
        const std::vector<std::string> names = distinct_names(counters_);
        for (std::size_t i = 0; !failure_ && i < totals_.size(); ++i) {
            const std::size_t place = std::ranges::find(names, event_name(counters_[i])) - names.begin();
            const auto number = [&](std::size_t index) { return std::stoull(reply.words.at(3 * place + index)); };
            totals_[i] = {number(0), number(1), number(2)};
        }
        return totals_;
    }

    Outcome finish(int /*exit_status*/) override {
        read();
        helper_.reset();
        Outcome outcome;
        for (std::size_t i = 0; failure_ && i < totals_.size(); ++i) outcome.missing[i] = *failure_;
        return outcome;
    }

private:
    std::vector<Counter> counters_;
    std::vector<Tally> totals_;
    std::optional<HelperProcess> helper_;
    std::optional<Obstacle> failure_;
};

class PapiBackend final : public CounterBackend {
public:
    [[nodiscard]] std::string_view name() const noexcept override { return "papi"; }
    [[nodiscard]] std::string_view summary() const noexcept override {
        return "the PMU through PAPI, with its presets and native names";
    }

    [[nodiscard]] Traits traits() const override {
        return {.programs_hardware = true,
                .multiplexes = true,
                .counts_commands = true,
                .reads_live = true,
                .snapshots = true};
    }

    [[nodiscard]] std::optional<Obstacle> why_unavailable() const override { return trial({"check"}).obstacle; }

    [[nodiscard]] std::optional<Obstacle> why_not(const Counter& counter) const override {
        if (auto why = why_unavailable()) return why;
        if (counter.encoding && !counter.encoding->pmu.empty())
            return Obstacle{"PAPI cannot send a raw code to one core type of a hybrid CPU", "use -b perf_event"};
        if (counter.encoding && counter.encoding->config1 != 0)
            return Obstacle{"PAPI's raw codes cannot set an event's extra register",
                            "name the event as `papi_native_avail` does, or use -b perf_event"};
        if (counter.name == "context_switches" && counter.privilege == Privilege::user)
            return Obstacle{"context switches happen in the kernel, which is excluded", "add --kernel"};
        // Raw codes open as any hardware event does, so one trial stands for them all.
        const Counter tried =
            counter.encoding ? Counter{.name = "instructions", .privilege = counter.privilege} : counter;
        if (tried.name == "instructions" && tried.privilege == Privilege::user) return std::nullopt;
        return try_events({&tried, 1}).obstacle;
    }

    [[nodiscard]] std::vector<std::size_t> silent_among(std::span<const Counter> counters) const override {
        const std::vector<std::string> names = trial(with_events({"silent"}, counters)).words;
        std::vector<std::size_t> silent;
        for (std::size_t i = 0; i < counters.size(); ++i)
            if (std::ranges::count(names, event_name(counters[i])) != 0) silent.push_back(i);
        return silent;
    }

    [[nodiscard]] std::optional<Encoding> encoding_of(const Counter& counter) const override {
        return counter.encoding ? counter.encoding : encoding_in(trial({"encode", counter.name}));
    }

    [[nodiscard]] std::optional<Counter> own_llc_misses() const override {
        const std::string preset = "PAPI_L3_TCM";
        const Reply reply = trial({"encode", preset});
        if (reply.obstacle) return std::nullopt;
        return Counter{.name = preset, .encoding = encoding_in(reply)};
    }

    [[nodiscard]] std::unique_ptr<Counting> count(const Plan& plan) override {
        return std::make_unique<PapiCounting>(plan.counters);
    }

    [[nodiscard]] std::unique_ptr<Snapshotter> snapshot(const Plan& plan, Coverage coverage) override {
        if (coverage == Coverage::process)
            throw Error{"PAPI counts one thread, not a whole process", "mark each thread, or use -b perf_event"};
        if (const auto why = why_unavailable()) throw Error{*why};
        if (is_hybrid()) throw Error{"PAPI would miss a region's work on this CPU's small cores", "use -b perf_event"};
        std::ignore = try_events(plan.counters).checked();
        return make_snapshotter(plan);
    }

private:
    [[nodiscard]] Reply try_events(std::span<const Counter> counters) const {
        return trial(with_events({"try", privilege_of(counters)}, counters));
    }

    [[nodiscard]] Reply trial(const std::vector<std::string>& arguments) const {
        if (arguments.front() != "encode" && in_counted_program_) return {};
        return trials_.ask(arguments);
    }

    bool in_counted_program_ = !environment_variable(tried_variable).empty();
    mutable Trials trials_{"PAPI", helper_name};
};

}  // namespace
}  // namespace countersign::papi

COUNTERSIGN_BACKEND_PLUGIN(countersign::papi::PapiBackend);
