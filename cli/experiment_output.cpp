#include "experiment_output.hpp"

#include <countersign/experiment_report.hpp>
#include "support/text.hpp"

namespace countersign::cli {

std::vector<Option> experiment_options() {
    return {{"--param", "KEY=VALUE", "set a parameter, or sweep it over values separated by commas"},
            {"--pin", "CPUS", "run on these CPUs, on one that is free (auto), or on any (none)"},
            {"--plot", "FILE", "also save the curves as SVG"}};
}

void apply_experiment_options(const Arguments& arguments, ExperimentDefinition& definition) {
    for (const std::string& assignment : arguments.all("param")) definition.set_parameter(assignment);
    definition.pin = lower_case(arguments.text("pin", definition.pin));
}

ExperimentOutput::ExperimentOutput(const Arguments& arguments, int stream, DrawTable table,
                                   std::map<std::string, Render> formats)
    : table_{table}, formats_{std::move(formats)}, output_{arguments, stream}, terminal_{Arguments{}, stream} {
    formats_["table"] = [this](const Run& run) { return table_(run, output_.colour()); };
    formats_["json"] = [](const Run& run) { return to_json(run); };
    formats_["csv"] = experiment_csv;
    formats_["svg"] = [](const Run& run) {
        const std::vector<Plot> plots = plots_of(run);
        if (plots.empty()) throw Error{"there is no curve to draw", "sweep a parameter over two or more values"};
        return draw_svg(plots);
    };
    if (arguments.has("plot")) plot_.emplace(arguments.text("plot"));
}

void ExperimentOutput::report(const Run& run) {
    // Each is attempted even if another fails.
    std::exception_ptr first_error;
    const auto attempt = [&](const auto& write) {
        try {
            write();
        } catch (const Error&) {
            if (!first_error) first_error = std::current_exception();
        }
    };
    const bool has_results = !run.curves.empty() || !run.findings.empty() || !run.readings.empty();
    if (output_.to_file()) attempt([&] { terminal_.write(table_(run, terminal_.colour())); });
    // An earlier result is worth more than an empty one.
    if (has_results || !output_.to_file()) attempt([&] { output_.write(formats_.at(output_.format())(run)); });
    if (has_results && plot_) attempt([&] { plot_->write(formats_.at("svg")(run)); });
    if (first_error) std::rethrow_exception(first_error);
}

}  // namespace countersign::cli
