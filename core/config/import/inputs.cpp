#include "inputs.hpp"

#include "support/text.hpp"
#include "support/text_file.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

namespace countersign::importing {
namespace {

namespace fs = std::filesystem;

void collect_files(const fs::path& folder, std::string_view extension, int depth, std::vector<fs::path>& found) {
    std::error_code fault;
    for (const fs::directory_entry& entry : fs::directory_iterator{folder, fault}) {
        std::error_code ignored;
        if (entry.path().filename().string().starts_with('.')) continue;
        if (entry.is_regular_file(ignored) && lower_case(entry.path().extension().string()) == extension)
            found.push_back(entry.path());
        else if (depth > 0 && entry.is_directory(ignored))
            collect_files(entry.path(), extension, depth - 1, found);
    }
    if (fault) throw os_error("cannot list " + folder.string(), fault.value());
}

Record record_of(const nlohmann::json& value, int levels_left, const fs::path& path) {
    if (levels_left == 0)
        throw Error{path.string() + " is nested more deeply than any event or metric file", "check the path"};
    if (value.is_string()) return {.text = std::string{trimmed(value.get_ref<const std::string&>())}};
    if (value.is_primitive()) return {.text = value.is_null() ? "" : value.dump()};
    Record record;
    record.children.reserve(value.size());
    for (auto member = value.begin(); member != value.end(); ++member) {
        record.children.push_back(record_of(*member, levels_left - 1, path));
        if (value.is_object()) record.children.back().key = member.key();
    }
    return record;
}

}  // namespace

std::vector<InputFile> input_files(std::span<const std::string> paths, std::string_view extension, int depth) {
    std::vector<InputFile> files;
    std::set<fs::path> seen;
    for (const std::string& path : paths) {
        std::error_code fault;
        const bool is_folder = fs::is_directory(path, fault);
        if (fault) throw os_error("cannot read " + path, fault.value(), "check the path");
        std::vector<fs::path> found;
        if (is_folder)
            collect_files(path, extension, depth, found);
        else
            found.emplace_back(path);
        if (found.empty()) throw Error{path + " holds no " + std::string{extension} + " file", "name one CPU's folder"};
        std::ranges::sort(found);
        for (const fs::path& file : found)
            if (const fs::path whole = fs::absolute(file).lexically_normal(); seen.insert(whole).second)
                files.push_back({whole, !is_folder});
    }
    return files;
}

const Record& Record::operator[](std::string_view member) const {
    static const Record none;
    const auto found = std::ranges::find(children, member, &Record::key);
    return found != children.end() ? *found : none;
}

Record read_json(const fs::path& path) {
    constexpr int deepest_nesting = 16;
    try {
        return record_of(nlohmann::json::parse(read_text_file(path, largest_input_bytes)), deepest_nesting, path);
    } catch (const nlohmann::json::exception& fault) {
        const std::string_view message = fault.what();
        throw Error{path.string() + " is not JSON:" + std::string{message.substr(message.find(']') + 1, 200)},
                    "download it again, as the raw file"};
    }
}

}  // namespace countersign::importing
