// A step of the build: parse-configs OUTPUT FILE.yaml...
#include "config/yaml/yaml_copies.hpp"
#include "support/files.hpp"

#include <cstdio>
#include <filesystem>

int main(int count, char** arguments) try {
    using namespace countersign;
    // Or the old copies would be used to make the new.
    std::filesystem::remove(arguments[1]);
    std::filesystem::create_directories(std::filesystem::path{arguments[1]}.parent_path());
    // Every run needs all heads, so they lie together.
    std::string heads;
    std::string documents;
    for (const char* path : std::span{arguments + 2, arguments + count}) {
        const std::string text = read_file(path);
        const Yaml document = Yaml::parse(text, path);
        if (document.find("cpu") != nullptr) heads += YamlCopies::head_record_of(text, document);
        documents += YamlCopies::record_of(text, document);
    }
    OutputFile{arguments[1]}.write(heads + documents);
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
