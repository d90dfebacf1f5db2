// A step of the build: parse-configs OUTPUT FILE.yaml...
#include "config/cpu_file.hpp"
#include "config/yaml/yaml_copies.hpp"
#include "support/files.hpp"

#include <cstdio>
#include <filesystem>

int main(int count, char** arguments) try {
    using namespace countersign;
    // Or the old copies would be used to make the new.
    std::filesystem::remove(arguments[1]);
    std::filesystem::create_directories(std::filesystem::path{arguments[1]}.parent_path());
    std::string records;
    for (const char* path : std::span{arguments + 2, arguments + count})
        for (const std::string& text : {read_file(path), CpuFile{path, 0, true}.match_lines()})
            if (!text.empty()) records += YamlCopies::record_of(text, Yaml::parse(text, path));
    OutputFile{arguments[1]}.write(records);
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
