// Runs one counting kernel as a program of its own, so that any backend can measure it as it would any other.
#include <countersign/experiment.hpp>
#include <countersign/run.hpp>
#include "support/files.hpp"
#include "support/text.hpp"

#include <cstdio>

namespace countersign {
namespace {

void run_kernel(const std::vector<std::string>& words) {
    constexpr std::size_t first_parameter = 6;
    if (words.size() < first_parameter)
        throw Error{"usage: countersign-kernel RESULT PLUGIN KERNEL EVENTS CACHES PAGES [NAME=VALUE...]",
                    "`countersign run` starts this program"};
    KernelInput input;
    input.events = split(words[3], '\n');
    input.caches = parse_caches(words[4]);
    input.simulated_pages = enum_named<Pages>(words[5]);
    for (const std::string& assignment : std::span{words}.subspan(first_parameter)) {
        const std::size_t equals = assignment.find('=');
        input.parameters[assignment.substr(0, equals)] = assignment.substr(equals + 1);
    }

    const KernelOutput output = find_kernel(Plugins{}, words[1], words[2]).run(input);
    Run result;
    static_cast<ExperimentResults&>(result) = output;
    result.caveats = output.caveats;
    OutputFile{words[0]}.write(to_json(result));
}

}  // namespace
}  // namespace countersign

int main(int argc, char** argv) {
    try {
        countersign::run_kernel({argv + 1, argv + argc});
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 125;
    }
}
