#pragma once

/// What a profile's module is called if it is no file. Reports show these as functions.
namespace countersign::module_name {

inline constexpr const char* generated_code = "[generated code]";
/// Stands in a path for calls that are too deep, or could not be found.
inline constexpr const char* omitted_calls = "[more calls]";
/// Stands between an interrupted function and the handler.
inline constexpr const char* signal = "[signal]";

}  // namespace countersign::module_name
