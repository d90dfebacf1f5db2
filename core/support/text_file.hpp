#pragma once

#include <countersign/export.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace countersign {

/// A text file without its byte order mark, and in UTF-8 if that mark said UTF-16. Throws Error as `read_file` does.
[[nodiscard]] COUNTERSIGN_API std::string read_text_file(const std::string& path, std::uint64_t limit_bytes);
/// The lines of `text`, which may end in LF, CRLF or CR.
[[nodiscard]] COUNTERSIGN_API std::vector<std::string_view> lines_of(std::string_view text);

}  // namespace countersign
