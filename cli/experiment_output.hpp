#pragma once

#include <countersign/sweep.hpp>
#include "command.hpp"

namespace countersign::cli {

/// `--param`, `--pin` and `--plot`.
std::vector<Option> experiment_options();
void apply_experiment_options(const Arguments& arguments, ExperimentDefinition& definition);

/// Where `run` and `probe` report. Create it before any work, so that a bad file name is refused first.
class ExperimentOutput {
public:
    using Render = std::function<std::string(const Run&)>;
    using DrawTable = std::string (*)(const Run&, bool colour);

    /// `formats` are those that the command has besides the table, JSON, CSV and SVG.
    ExperimentOutput(const Arguments& arguments, int stream, DrawTable table,
                     std::map<std::string, Render> formats = {});

    /// A measurement is slow to repeat, so its table is shown whenever the report itself goes to a file.
    void report(const Run& run);

private:
    DrawTable table_;
    std::map<std::string, Render> formats_;
    Output output_;
    Output terminal_;
    std::optional<OutputFile> plot_;
};

}  // namespace countersign::cli
