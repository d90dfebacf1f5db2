#pragma once

#include <countersign/backend.hpp>

#include <functional>

namespace countersign {

using ProgramTest = std::function<bool(const std::string& path)>;

/// Whether `is_wanted` holds for the command's program, or for one that its words and scripts name.
[[nodiscard]] bool names_program(const Launch& launch, const ProgramTest& is_wanted);

}  // namespace countersign
