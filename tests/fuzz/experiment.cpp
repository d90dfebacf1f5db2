// Whatever an experiment's file holds, reading it ends in a definition or an Error.
#include "support/files.hpp"

#include <countersign/sweep.hpp>

#include <fstream>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const countersign::ScratchFolder folder;
    static const std::string path = folder.path() + "/input.yaml";
    std::ofstream{path} << std::string{data, data + size};
    try {
        (void)countersign::read_experiment(path);
    } catch (const countersign::Error&) {
        return 0;
    }
    return 0;
}
