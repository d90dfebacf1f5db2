#pragma once

#include <countersign/hotspots.hpp>
#include <countersign/paths.hpp>
#include <countersign/report.hpp>
#include "support/shell.hpp"
#include "support/text.hpp"
#include "support/text_file.hpp"

#include <gmock/gmock.h>

#include <algorithm>

namespace countersign::testing {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::Pair;
using ::testing::ThrowsMessage;
using ::testing::UnorderedElementsAre;

/// Inside a test, `Run` is a member of GoogleTest's.
using SavedRun = Run;

/// The same on every machine, with a last level that small programs overflow.
inline const std::string small_caches = " --cpu amd-zen5 --cache l1i=32K:8,l1d=32K:8,l2=256K:8,llc=2M:16 ";

/// Counts only the misses that the test programs work out.
inline const std::string record_l1_misses = "countersign record -e l1d.load_misses" + small_caches + "-o run.json ";

/// The misses of so many sweeps over 256 KiB. A few more are the stack's, and a few lines may be in the cache.
inline auto sweeps(double count) { return DoubleNear(4096 * count, 40 + 4 * count); }

/// The path of a program's source, quoted for the shell.
inline std::string program_source(const std::string& name) {
    return quoted_word(source_path("tests/analysis/programs/" + name));
}

/// The number of the line of a program that holds `mark`.
inline std::uint32_t marked_line(const std::string& name, const std::string& mark) {
    const std::string text = read_file(source_path("tests/analysis/programs/" + name));
    return 1 + static_cast<std::uint32_t>(std::ranges::count(text.substr(0, text.find(mark)), '\n'));
}

inline double sum_over_sites(const Run& run, const std::string& event) {
    double sum = 0;
    for (const Site& site : run.sites) sum += count_of(site.counts, event);
    return sum;
}

/// The heaviest row whose `key` is `name`. Fails the test if there is none.
template <class Row>
Row row_named(const std::vector<Row>& rows, auto key, const std::string& name) {
    const auto row = std::ranges::find(rows, name, key);
    if (row == rows.end()) ADD_FAILURE() << "no row is called " << name;
    return row == rows.end() ? Row{} : *row;
}

/// The blocks from the line of a program that holds `mark`.
inline DataObject object_at(const Run& run, const std::string& program, const std::string& mark) {
    return row_named(run.objects, &DataObject::name,
                     "heap from " + program + ':' + std::to_string(marked_line(program, mark)));
}

/// Folded stacks that weigh at least `least`. Each is cut to begin at `main`, if it has that.
inline std::map<std::string, double> stacks_of(const Run& run, double least = 0) {
    std::map<std::string, double> stacks;
    for (const std::string& line : split(report_folded(run), '\n')) {
        const std::size_t main = line.find(";main");
        const std::size_t start = main == std::string::npos ? 0 : main + 1;
        stacks[line.substr(start, line.rfind(' ') - start)] += std::stod(line.substr(line.rfind(' ')));
    }
    std::erase_if(stacks, [&](const auto& stack) { return stack.second < least; });
    return stacks;
}

inline Reading made_reading(const std::string& event, double value, const std::optional<std::string>& region = {}) {
    return {{.backend = "simulator", .region = region}, Value::of(value, Quality::simulated), event};
}

inline Run made_run(std::vector<Reading> readings) {
    Run run;
    run.command = {"./app"};
    run.machine = {.cpu = "generic", .caches = parse_caches("l1d=32K:8,llc=2M:16"), .pages = Pages::scattered};
    run.readings = std::move(readings);
    return run;
}

}  // namespace countersign::testing
