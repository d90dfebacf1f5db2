#pragma once

#include <countersign/paths.hpp>
#include "command.hpp"

namespace countersign::cli {

/// `-o`, `--top`, and `--format` with every format that a run can be shown in.
std::vector<Option> report_options();
/// `--region` and `--function`.
std::vector<Option> part_options();
Part part_from(const Arguments& arguments);

/// An `Output` for those options.
class ReportOutput {
public:
    ReportOutput(const Arguments& arguments, int stream);
    /// `ranking` is the event that the sites are in order of; empty for the run's own.
    void write(const Run& run, const std::string& ranking = {});

private:
    std::optional<std::size_t> top_;
    Output output_;
};

}  // namespace countersign::cli
