// Any file must be refused with an Error, or be imported as a CPU file in which `check` finds no fault.
// The first byte picks the format, and what follows a form feed is the mapfile.
#include "support/files.hpp"

#include <countersign/import.hpp>

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace countersign;
    static const ScratchFolder folder;
    if (size == 0) return 0;
    const auto saved = [](const std::string& name, std::string_view text) {
        std::ofstream{folder.path() + '/' + name, std::ios::binary} << text;
        return folder.path() + '/' + name;
    };
    const std::string_view text{reinterpret_cast<const char*>(data) + 1, size - 1};
    const std::size_t end = std::min(text.find('\f'), text.size());
    saved("mapfile.csv", text.substr(std::min(end + 1, text.size())));
    const auto format = static_cast<ImportFormat>(data[0] % names_of(ImportFormat{}).size());

    ImportedCpu cpu;
    try {
        cpu = import_cpu({.format = format, .paths = {saved("input.json", text.substr(0, end))}, .name = "fuzzed"});
    } catch (const Error&) {
        return 0;
    }
    for (const Problem& problem : Catalog{}.check({saved("fuzzed.yaml", cpu.yaml)})) {
        if (problem.only_warning) continue;
        std::cerr << cpu.yaml << problem.message << '\n';
        std::abort();
    }
    return 0;
}
