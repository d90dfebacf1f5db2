#include <countersign/run.hpp>
#include "json_reader.hpp"
#include "json_writer.hpp"
#include "support/files.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <iterator>
#include <utility>

namespace countersign {

template <class T>
    requires std::is_same_v<T, Reading> || std::is_same_v<T, Metric>
struct JsonRules<T> {
    static void check(const Value& row) {
        expect_json(row.value.has_value() == (row.quality != Quality::unavailable),
                    "without a value exactly when its quality is 'unavailable'");
    }
};

template <>
struct JsonRules<CallPaths> {
    static void check(const CallPaths& paths) {
        const auto expect_within = [](std::optional<std::uint32_t> index, std::size_t size) {
            expect_json(!index || *index < size, "numbered within its own lists, callers first");
        };
        for (std::size_t index = 0; const CallPath& path : paths.tree) {
            expect_within(path.caller, index++);
            expect_within(path.frame, paths.frames.size());
        }
        for (const PathRow& row : paths.rows) {
            expect_within(row.path, paths.tree.size());
            expect_within(row.object, paths.objects.size());
            expect_within(row.regions, paths.region_sets.size());
        }
        for (const auto& [event, counts] : paths.counts) {
            expect_json(counts.rows.size() == counts.values.size(), "with as many rows as values for each event");
            for (const std::uint32_t row : counts.rows) expect_within(row, paths.rows.size());
        }
    }
};

namespace {

/// Sums per socket are saved apart, so that a row with no thread, CPU, rank or time is always a total.
struct SavedRun : Run {
    std::vector<Reading> socket_readings;
    std::vector<Metric> socket_metrics;

    static constexpr auto fields() {
        return std::tuple_cat(Run::fields(), std::tuple{field("socket_readings", &SavedRun::socket_readings),
                                                        field("socket_metrics", &SavedRun::socket_metrics)});
    }
};

bool is_socket_sum(const Slice& slice) { return slice.socket && !slice.cpu; }

template <class Row>
void set_socket_sums_apart(std::vector<Row>& rows, std::vector<Row>& sums) {
    std::ranges::copy_if(rows, std::back_inserter(sums), is_socket_sum);
    std::erase_if(rows, is_socket_sum);
}

Error not_a_run(const std::string& source, const std::string& why) {
    return Error{"'" + source + "' is not a saved run: " + why, "save one with `-o FILE.json`"};
}

Run parse_run(std::string_view text, const std::string& source) {
    SavedRun run;
    const auto refuse_other_schema = [&] {
        if (run.schema != run_schema)
            throw Error{"'" + source + "' has schema " + std::to_string(run.schema) +
                            ", and this countersign reads schema " + std::to_string(run_schema),
                        "upgrade countersign"};
    };
    try {
        read_json_text(text, run);
        refuse_other_schema();
        std::ranges::move(run.socket_readings, std::back_inserter(run.readings));
        std::ranges::move(run.socket_metrics, std::back_inserter(run.metrics));
        return std::move(static_cast<Run&>(run));
    } catch (const nlohmann::json::exception& error) {
        const std::string_view message = error.what();
        throw not_a_run(source, "it is truncated or is not JSON (" +
                                    std::string{message.substr(message.find("] ") + 2, 200)} + ')');
    } catch (const Misread& misread) {
        refuse_other_schema();
        throw not_a_run(source, (misread.path.empty() ? "its content" : misread.path) + ' ' + misread.problem);
    }
}

/// A timeline is one run per line: the intervals, then the totals. A killed one lacks the totals, and perhaps the end
/// of its last line.
std::optional<Run> parse_timeline(std::string_view text, const std::string& source) {
    const std::size_t first_end = text.find('\n');
    if (first_end == std::string_view::npos || !nlohmann::json::accept(text.substr(0, first_end))) return std::nullopt;
    std::vector<Reading> readings;
    std::vector<Metric> metrics;
    Run last;
    std::size_t number = 0;
    for (std::size_t end = first_end; end != std::string_view::npos; end = text.find('\n')) {
        ++number;
        if (text.find_first_not_of(" \t\r") < end) {
            last = parse_run(text.substr(0, end), number == 1 ? source : source + ':' + std::to_string(number));
            std::ranges::copy(last.readings, std::back_inserter(readings));
            std::ranges::copy(last.metrics, std::back_inserter(metrics));
        }
        text.remove_prefix(end + 1);
    }
    if (!readings.empty() && readings.back().time && !std::ranges::any_of(readings, &Reading::is_total))
        last.add_caveat("the timeline was cut short, so it has intervals and no totals");
    last.readings = std::move(readings);
    last.metrics = std::move(metrics);
    return last;
}

}  // namespace

std::string to_json(const Run& run, bool one_line) {
    const int broken_depth = one_line ? 0 : 2;
    if (std::ranges::none_of(run.readings, is_socket_sum)) return JsonWriter::text_of(run, broken_depth);
    SavedRun saved{run};
    set_socket_sums_apart(saved.readings, saved.socket_readings);
    set_socket_sums_apart(saved.metrics, saved.socket_metrics);
    return JsonWriter::text_of(saved, broken_depth);
}

Run run_from_json(std::string_view text, const std::string& source) {
    if (std::optional<Run> timeline = parse_timeline(text, source)) return std::move(*timeline);
    return parse_run(text, source);
}

Run load_run(const std::string& path) { return run_from_json(read_file(path), path); }

}  // namespace countersign
