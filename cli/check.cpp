#include <countersign/sweep.hpp>
#include <countersign/table.hpp>
#include "command.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace countersign::cli {
namespace {

/// A folder stands for the YAML files in and below it.
std::vector<std::string> files_to_check(const std::vector<std::string>& operands) {
    std::vector<std::string> files;
    for (const std::string& operand : operands) {
        if (::access(operand.c_str(), R_OK) != 0)
            throw os_error("cannot read '" + operand + "'", errno, "check the path");
        if (!std::filesystem::is_directory(operand)) {
            files.push_back(operand);
            continue;
        }
        const auto before = std::ssize(files);
        for (const auto& entry : std::filesystem::recursive_directory_iterator{operand}) {
            const std::filesystem::path& path = entry.path();
            const std::string ending = lower_case(path.extension().string());
            if ((ending == ".yaml" || ending == ".yml") && !path.filename().string().starts_with('.'))
                files.push_back(path);
        }
        if (std::ssize(files) == before) throw Error{"folder '" + operand + "' holds no YAML file", "check the path"};
        std::sort(files.begin() + before, files.end());
    }
    return files;
}

int run_check(const Arguments& arguments) {
    Output output{arguments, STDOUT_FILENO};
    const Context context = context_from(arguments);
    const std::vector<std::string> files = files_to_check(arguments.operands);
    const std::vector<Problem> problems = context.catalog.check(
        files, arguments.text("cpu"), [&](const std::string& path) { check_experiment_file(path, context); });
    const auto errors = std::ranges::count(problems, false, &Problem::only_warning);

    Table table{.header = {"severity", "message"}};
    std::string text;
    for (const Problem& problem : problems) {
        const std::string severity = problem.only_warning ? "warning" : "error";
        table.rows.push_back({{severity}, {problem.message}});
        text += toned(severity, problem.only_warning ? Tone::warning : Tone::bad, output.colour()) + ": " +
                toned(problem.message, Tone::plain, false) + '\n';
    }
    text += fmt::format("{} file{} checked: {}\n", files.size(), files.size() == 1 ? "" : "s",
                        errors == 0 ? "ok" : fmt::format("{} error{}", errors, errors == 1 ? "" : "s"));
    output.write(output.format() == "json" ? table.json() : output.format() == "csv" ? table.csv() : text);
    return errors == 0 ? 0 : negative_verdict_status;
}

const Registration check_registration{[] {
    return Subcommand{
        .name = "check",
        .summary = "Find the mistakes in CPU files, sets and experiments",
        .operands = "FILE.yaml...",
        .least_operands = 1,
        .option_groups = {{{"--cpu", "NAME", "Check sets for this CPU"}}, config_options(), output_options()},
        .run = run_check};
}};

}  // namespace
}  // namespace countersign::cli
