#include "support/files.hpp"

#include <countersign/catalog.hpp>

#include <filesystem>
#include <fstream>

// Whatever a CPU file or a set holds, choosing, checking, listing and evaluating it ends in a result or an Error.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace countersign;
    static const ScratchFolder folder;
    static const std::string path = folder.path() + "/cpus/input.yaml";
    std::filesystem::create_directory(folder.path() + "/cpus");
    std::ofstream{path} << std::string{data, data + size};

    const Catalog catalog{{folder.path()}, {.vendor = "GenuineIntel", .family = 6, .model = 0x2a}, {.watchdog = true}};
    try {
        (void)catalog.check({path}, "intel-sandybridge");
        (void)catalog.events(path);
        ScheduleRequest request{.cpu = path};
        for (const CatalogEntry& metric : catalog.metrics(path)) request.selection.metrics.push_back(metric.name);
        const std::vector<SavedCount> counts{{"cycles", {}, Value::of(7, Quality::counted)}};
        (void)explain_metrics(catalog.evaluate(request, counts, "fuzz"));
        (void)catalog.host_cpu();
    } catch (const Error&) {
        return 0;
    }
    return 0;
}
