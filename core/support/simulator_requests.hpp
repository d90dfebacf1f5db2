#pragma once

#include <cstdint>

/// Valgrind client requests by which the runtime keeps its own work out of a simulation. Elsewhere they do nothing.
namespace countersign::simulation {

inline constexpr std::uintptr_t request_base = (std::uintptr_t{'C'} << 24U) | (std::uintptr_t{'S'} << 16U);
/// Stops counting and modelling the calling thread. Nests.
inline constexpr std::uintptr_t pause_request = request_base;
inline constexpr std::uintptr_t resume_request = request_base + 1;
/// Arguments: start and length of code that is never counted or modelled.
inline constexpr std::uintptr_t ignore_code_request = request_base + 2;
/// Arguments: start and length of code whose lines are fetched now, as if it ran. No instruction is counted.
inline constexpr std::uintptr_t fetch_code_request = request_base + 3;
/// Returns the path of the run's folder, for a program whose environment was cleared.
inline constexpr std::uintptr_t run_folder_request = request_base + 4;
/// Arguments: start and length of a region's name, whether it begins, and whether it covers the whole process.
inline constexpr std::uintptr_t region_request = request_base + 5;
/// The simulator numbers its private requests from here.
inline constexpr std::uintptr_t first_private_request = request_base + 16;

}  // namespace countersign::simulation
