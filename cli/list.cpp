#include <countersign/table.hpp>
#include "command.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace countersign::cli {
namespace {

CatalogEntry backend_entry(const Plugins& plugins, const std::string& name) {
    try {
        const CounterBackend& backend = plugins.backend(name);
        const Traits traits = backend.traits();
        std::vector<std::string> abilities;
        for (const auto& [has, ability] : {std::pair{traits.counts_commands, "commands"},
                                           {traits.counts_processes, "processes"},
                                           {traits.counts_cpus, "CPUs"},
                                           {traits.snapshots, "regions"},
                                           {traits.reads_live, "intervals"},
                                           {traits.attributes, "record"},
                                           {traits.loads, "saved counts"}})
            if (has) abilities.emplace_back(ability);
        const std::optional<Obstacle> obstacle = backend.why_unavailable();
        return {name, obstacle ? "unavailable" : "available",
                std::string{backend.summary()} + (obstacle ? ": " + obstacle->text() : ""), joined(abilities, ", "),
                plugins.path_of(name)};
    } catch (const Error& error) {
        return {.name = name, .kind = "unavailable", .description = error.what()};
    }
}

std::vector<CatalogEntry> entries_of(const std::string& topic, const Context& context, const std::string& cpu) {
    if (topic == "events") return context.catalog.events(cpu);
    if (topic == "metrics") return context.catalog.metrics(cpu);
    if (topic == "sets") return context.catalog.sets(cpu);
    if (topic == "cpus") return context.catalog.cpus();
    if (topic == "experiments") return context.catalog.experiments();
    if (topic != "backends") {
        const std::vector<std::string> topics{"backends", "events", "metrics", "sets", "cpus", "experiments"};
        throw Error{"there is no list of '" + topic + "'",
                    did_you_mean(topic, topics, "there are " + joined(topics, ", "))};
    }
    return mapped(context.plugins.backend_names(),
                  [&](const std::string& name) { return backend_entry(context.plugins, name); });
}

bool mentions_all(const CatalogEntry& entry, std::span<const std::string> words) {
    const std::string text =
        lower_case(entry.name + ' ' + entry.kind + ' ' + entry.description + ' ' + entry.definition);
    return std::ranges::all_of(
        words, [&](const std::string& word) { return text.find(lower_case(word)) != std::string::npos; });
}

Table data_table(const std::vector<CatalogEntry>& entries) {
    Table table{.header = {"name", "kind", "description", "definition", "file"}};
    for (const CatalogEntry& entry : entries)
        table.rows.push_back({{entry.name}, {entry.kind}, {entry.description}, {entry.definition}, {entry.file}});
    return table;
}

/// Two lines for each entry, since descriptions and definitions are both too long to share one.
Table readable_table(const std::vector<CatalogEntry>& entries) {
    constexpr std::size_t longest_definition = 160;
    Table table;
    for (const CatalogEntry& entry : entries) {
        const bool is_cut = entry.definition.size() > longest_definition && entries.size() > 1;
        const Cell definition{is_cut
                                  ? entry.definition.substr(0, entry.definition.rfind(' ', longest_definition)) + " ..."
                                  : entry.definition,
                              Tone::faint};
        const Cell kind{entry.kind, entry.kind == "unavailable" ? Tone::warning : Tone::plain};
        table.rows.push_back(
            {{entry.name, Tone::heading}, kind, entry.description.empty() ? definition : Cell{entry.description}});
        if (!entry.description.empty() && !entry.definition.empty()) table.rows.push_back({{}, {}, definition});
    }
    return table;
}

int run_list(const Arguments& arguments) {
    Output output{arguments, STDOUT_FILENO};
    const std::string& topic = arguments.operands.front();
    std::vector<CatalogEntry> entries = entries_of(topic, context_from(arguments), arguments.text("cpu"));
    const std::vector<std::string> names = mapped(entries, &CatalogEntry::name);

    const auto words = std::span{arguments.operands}.subspan(1);
    std::erase_if(entries, [&](const CatalogEntry& entry) { return !mentions_all(entry, words); });
    if (entries.empty() && !words.empty())
        notice(Obstacle{"no " + topic + " mention '" + joined(words, " ") + "'", did_you_mean(words.front(), names)}
                   .text());

    if (output.format() == "json")
        output.write(data_table(entries).json());
    else if (output.format() == "csv")
        output.write(data_table(entries).csv());
    else
        output.write(readable_table(entries).text(output.colour()));
    return 0;
}

const Registration list_registration{[] {
    return Subcommand{.name = "list",
                      .summary = "Show what exists, or what mentions all of some words",
                      .operands = "backends|events|metrics|sets|cpus|experiments [WORD...]",
                      .least_operands = 1,
                      .option_groups = {{{"--cpu", "NAME", "Show this CPU's events, metrics and sets"}},
                                        config_options(),
                                        output_options()},
                      .run = run_list};
}};

}  // namespace
}  // namespace countersign::cli
