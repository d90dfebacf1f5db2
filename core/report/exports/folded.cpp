#include <countersign/hotspots.hpp>
#include <countersign/report.hpp>
#include "paths.hpp"
#include "run/paths/call_graph.hpp"
#include "support/lists.hpp"
#include "support/numbering.hpp"
#include "support/text.hpp"

#include <ranges>

namespace countersign {

std::string report_folded(const Run& run, const std::string& event) {
    const report::ExportedPaths paths{run, "as folded stacks"};
    const PathFunctions functions{*paths};
    // The format has no escapes, and Rust's arrays have a semicolon.
    const std::vector names = mapped(functions.names, [](std::string_view function) {
        std::string name = printable(function);
        std::ranges::replace(name, ';', ',');
        return name;
    });

    // Paths through other lines of the same functions are one stack, as is a function that calls itself.
    Numbering<2> stacks;
    std::vector<std::uint32_t> stack_by_path;
    for (const auto& [caller, frame] : paths->tree) {
        const std::optional outer = caller ? std::optional{stack_by_path[*caller]} : std::nullopt;
        const std::uint32_t function = functions.by_frame[frame];
        stack_by_path.push_back(outer && stacks.key(*outer)[1] == function ? *outer
                                                                           : stacks({key_word(outer), function}));
    }
    std::vector<std::int64_t> weights(stacks.size());
    for (std::size_t path = 0;
         const std::int64_t count : paths.counts({event.empty() ? recorded_events(run).at(0) : event}))
        weights[stack_by_path[path++]] += count;

    std::string text;
    std::vector<std::uint32_t> inwards;
    for (std::uint32_t stack = 0; stack < stacks.size(); ++stack) {
        if (weights[stack] <= 0) continue;
        inwards.clear();
        for (std::uint32_t word = stack + 1; word != 0; word = stacks.key(word - 1)[0])
            inwards.push_back(stacks.key(word - 1)[1]);
        for (const std::uint32_t function : std::views::reverse(inwards)) text.append(names[function]) += ';';
        text.back() = ' ';
        text.append(std::to_string(weights[stack])) += '\n';
    }
    return text;
}

}  // namespace countersign
