#include <countersign/merge.hpp>
#include "report.hpp"

namespace countersign::cli {
namespace {

int run_merge(const Arguments& arguments) {
    ReportOutput output{arguments, STDOUT_FILENO};
    Merger merger;
    for (const std::string& path : arguments.operands) merger.add(load_run(path), path);
    const Run merged = merger.finish();
    output.write(merged);
    // A batch job's log must show a missing rank even when the report goes to a file.
    if (arguments.has("output") && ::isatty(STDOUT_FILENO) == 0)
        for (const std::string& caveat : merged.caveats) notice("caveat: " + caveat);
    return 0;
}

const Registration merge_registration{[] {
    return Subcommand{.name = "merge",
                      .summary = "Add up the runs of a job's ranks, and show their balance",
                      .operands = "RUN.json...",
                      .least_operands = 1,
                      .option_groups = {report_options()},
                      .run = run_merge};
}};

}  // namespace
}  // namespace countersign::cli
