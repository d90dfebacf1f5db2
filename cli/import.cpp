#include <countersign/import.hpp>
#include "command.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace countersign::cli {
namespace {

std::string import_summary(const ImportedCpu& cpu) {
    std::string text;
    for (const ImportGap& gap : cpu.gaps)
        text += printable(fmt::format("{}: {}: {}", gap.written ? "only for eval" : "not converted", gap.subject,
                                      gap.reason)) +
                '\n';
    for (const std::string& note : cpu.notes) text += "note: " + printable(note) + '\n';
    return text +
           printable(fmt::format("{}: {} events, {} metrics and {} sets written; {} not converted", cpu.name,
                                 cpu.events, cpu.metrics, cpu.sets,
                                 std::ranges::count(cpu.gaps, false, &ImportGap::written))) +
           '\n';
}

int run_import(const Arguments& arguments) {
    const auto format = enum_named<ImportFormat>(lower_case(arguments.operands.front()));
    if (!format)
        throw Error{"'" + arguments.operands.front() + "' is no format to import", "there are intel, perf and likwid"};
    const std::filesystem::path path = arguments.text("output");
    std::optional<OutputFile> file;
    if (arguments.has("output")) file.emplace(path);

    const ImportedCpu cpu =
        import_cpu({.format = *format,
                    .paths = {arguments.operands.begin() + 1, arguments.operands.end()},
                    .name = arguments.text("name", path.has_extension() ? path.stem().string() : ""),
                    .base = arguments.text("cpu")},
                   context_from(arguments).catalog);
    file ? file->write(cpu.yaml) : write_all(STDOUT_FILENO, cpu.yaml, "the CPU file");
    write_all(file && path.has_extension() ? STDOUT_FILENO : STDERR_FILENO, import_summary(cpu), "the report");
    return 0;
}

const Registration import_registration{[] {
    return Subcommand{.name = "import",
                      .summary = "Convert Intel's, perf's or LIKWID's event and metric files to a CPU file",
                      .operands = "intel|perf|likwid PATH...",
                      .least_operands = 2,
                      .option_groups = {{{"-o,--output", "FILE", "write the CPU file here, rather than to stdout"},
                                         {"--name", "NAME", "the new file's cpu; by default the stem of -o"},
                                         {"--cpu", "NAME",
                                          "the CPU file to extend; by default the shipped one for these processors"}},
                                        config_options()},
                      .run = run_import};
}};

}  // namespace
}  // namespace countersign::cli
