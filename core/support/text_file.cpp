#include "text_file.hpp"

#include "files.hpp"

#include <iconv.h>

#include <algorithm>
#include <cerrno>

namespace countersign {
namespace {

std::string decoded_utf16(std::string bytes, const std::string& path) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (reinterpret_cast<std::intptr_t>(converter) == -1)
        throw os_error("cannot decode " + path, errno, "save it as UTF-8");
    std::string text(bytes.size() * 3 / 2, '\0');
    char* from = bytes.data();
    char* to = text.data();
    std::size_t unread = bytes.size();
    std::size_t room = text.size();
    iconv(converter, &from, &unread, &to, &room);
    iconv_close(converter);
    if (unread > 0) throw Error{path + " begins as UTF-16 but is damaged", "save it again, as UTF-8"};
    text.resize(text.size() - room);
    return text;
}

}  // namespace

std::string read_text_file(const std::string& path, std::uint64_t limit_bytes) {
    std::string text = read_file(path, limit_bytes);
    if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) return decoded_utf16(std::move(text), path);
    if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
    return text;
}

std::vector<std::string_view> lines_of(std::string_view text) {
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        const auto* const end =
            std::ranges::find_if(text, [](char letter) { return letter == '\n' || letter == '\r'; });
        lines.emplace_back(text.begin(), end);
        text.remove_prefix(lines.back().size());
        text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
    }
    return lines;
}

}  // namespace countersign
