#include "processes.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace countersign {

std::vector<std::string> environment_with(const std::map<std::string, std::string>& changes) {
    std::vector<std::string> entries;
    for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry)
        if (const std::string_view text = *entry; !changes.contains(std::string{text.substr(0, text.find('='))}))
            entries.emplace_back(text);
    for (const auto& [name, value] : changes) entries.push_back(name + '=' + value);
    return entries;
}

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
    std::vector<char*> pointers(words.size() + 1);
    std::ranges::transform(words, pointers.begin(),
                           [](const std::string& word) { return const_cast<char*>(word.data()); });
    return pointers;
}

bool any_process_has(const char* list, const std::function<bool(const std::string&)>& matches) {
    std::error_code ignored;
    for (std::filesystem::directory_iterator process{"/proc", ignored}, end; process != end;
         process.increment(ignored)) {
        if (std::isdigit(process->path().filename().string().front()) == 0) continue;
        std::ifstream entries{process->path() / list};
        for (std::string entry; std::getline(entries, entry, '\0');)
            if (matches(entry)) return true;
    }
    return false;
}

}  // namespace countersign
