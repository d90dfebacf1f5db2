#include "tally_rows.hpp"

#include "run/values.hpp"
#include "support/machine.hpp"
#include "support/pmus.hpp"

#include <algorithm>

namespace countersign {
namespace {

void add_part(std::optional<Value>& sum, const Value& part) {
    if (!sum) sum = Value::of(0, Quality::counted);
    add_to(*sum, part);
}

}  // namespace

TallyRows::TallyRows(const Plan& plan, const CounterBackend& backend, const std::vector<int>& cpus)
    : plan_{plan},
      backend_{backend.name()},
      exact_{backend.traits().simulates ? Quality::simulated : Quality::counted},
      scope_{cpus.empty() ? backend.traits().scope : Scope::cpu},
      cpus_{cpus} {
    if (!cpus.empty()) socket_of_ = host_sockets();
}

bool TallyRows::exists_on(const PlannedEvent& event, int cpu) const {
    return std::ranges::any_of(event.terms, [&](Term term) {
        const std::optional<Encoding>& encoding = plan_.counters[term.counter].encoding;
        const CorePmu* pmu = encoding ? core_pmu_named(encoding->pmu) : nullptr;
        return pmu == nullptr || std::ranges::count(pmu->cpus, cpu) != 0;
    });
}

void TallyRows::add(std::vector<Reading>& readings, std::span<const Tally> tallies,
                    const std::map<std::size_t, Obstacle>& missing, std::optional<double> time) const {
    const std::size_t width = plan_.counters.size();
    const bool is_whole = tallies.size() == width * std::max<std::size_t>(1, cpus_.size());
    for (const PlannedEvent& event : plan_.events) {
        const auto add_row = [&](const Value& value) -> Reading& {
            return readings.emplace_back(Reading{Slice{.backend = backend_, .time = time}, value, event.name});
        };
        const auto lost = std::ranges::find_if(event.terms, [&](Term term) { return missing.contains(term.counter); });
        if (lost != event.terms.end()) {
            add_row(Value::missing(missing.at(lost->counter)));
        } else if (!is_whole) {
            add_row(
                Value::missing({"backend '" + backend_ + "' did not give one total per counter", "fix its read()"}));
        } else if (cpus_.empty()) {
            add_row(value_of(event, plan_, tallies, exact_));
        } else {
            std::optional<Value> total;
            std::map<int, std::optional<Value>> sockets;
            for (std::size_t row = 0; row < cpus_.size(); ++row) {
                if (!exists_on(event, cpus_[row])) continue;
                const Value value = value_of(event, plan_, tallies.subspan(row * width, width), exact_);
                add_row(value).cpu = cpus_[row];
                add_part(sockets[socket_of_.at(cpus_[row])], value);
                add_part(total, value);
            }
            for (const auto& [socket, value] : sockets) add_row(*value).socket = socket;
            add_row(total.value_or(Value::missing({"only the other core type has it", "count one of those CPUs"})));
        }
    }
}

void TallyRows::add_elapsed(std::vector<Reading>& readings, std::chrono::nanoseconds elapsed,
                            std::optional<double> time) const {
    const auto elapsed_ns = static_cast<double>(elapsed.count());
    readings.push_back({Slice{.backend = backend_, .time = time}, Value::of(elapsed_ns, Quality::counted), "elapsed"});
}

void TallyRows::describe(std::vector<Reading>& readings) const {
    std::map<std::string_view, const PlannedEvent*> events;
    for (const PlannedEvent& event : plan_.events) events[event.name] = &event;
    for (Reading& reading : readings) {
        const auto planned = events.find(reading.event);
        if (!reading.is_total() || planned == events.end()) continue;
        const PlannedEvent& event = *planned->second;
        reading.encoding = encoding_text(event, plan_);
        reading.meaning = event.meaning;
        reading.scope = scope_;
        reading.privilege = plan_.counters[event.terms.front().counter].privilege;
    }
}

}  // namespace countersign
