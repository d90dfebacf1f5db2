#include "config/config_files.hpp"
#include "draft.hpp"
#include "support/installed.hpp"
#include "support/text.hpp"

namespace countersign {

ImportedCpu import_cpu(const ImportRequest& request, const Catalog& catalog) {
    if (request.paths.empty()) throw Error{"there is nothing to import", "name files or a folder"};
    ConfigFiles shipped{{install_root() + "/share/countersign"}};
    ConfigFiles all{catalog.folders()};
    importing::Draft draft{request, shipped, all};
    const std::array readers{importing::read_intel, importing::read_perf, importing::read_likwid};
    readers.at(static_cast<std::size_t>(request.format))(request.paths, draft);

    std::filesystem::path first = std::filesystem::absolute(request.paths.front()).lexically_normal();
    if (!first.has_filename()) first = first.parent_path();
    const std::string origin = std::string{name_of(request.format)} + '-' + lower_case(first.stem().string());
    if (draft.cpu.name.empty()) draft.cpu.name = origin;
    if (draft.cpu.description.empty()) draft.cpu.description = "Imported from " + origin;
    // A file of this name would hide the one that every machine falls back on.
    if (lower_case(draft.cpu.name) == generic_cpu)
        throw Error{"'generic' is the name of the fallback CPU file", "choose another"};
    return draft.finish();
}

}  // namespace countersign
