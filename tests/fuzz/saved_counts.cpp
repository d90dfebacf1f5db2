// Any file must give `eval` a run that every report can show, or be refused with an Error.
#include "support/files.hpp"

#include <countersign/eval.hpp>
#include <countersign/table.hpp>

#include <cstdint>
#include <cstdlib>
#include <fstream>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace countersign;
    static const ScratchFolder folder;
    static const Context context;
    const std::string path = folder.path() + "/saved";
    std::ofstream{path, std::ios::binary}.write(reinterpret_cast<const char*>(data),
                                                static_cast<std::streamsize>(size));
    // Without the plugin every input would be refused, and nothing tested.
    (void)context.plugins.backend("vtune");
    try {
        const Run run = eval({.path = path, .cpu = size % 2 == 0 ? "" : "intel-alderlake"}, context);
        for (const Reading& reading : run.readings)
            if (reading.value.has_value() == (reading.quality == Quality::unavailable) || reading.value.value_or(0) < 0)
                std::abort();
        (void)eval_table(run, false);
        (void)to_csv(run);
    } catch (const Error&) {
        return 0;
    }
    return 0;
}
