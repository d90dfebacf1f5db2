#include "leftover_processes.hpp"

#include "support/processes.hpp"

#include <fmt/core.h>

namespace countersign {
namespace {

constexpr const char* tag_variable = "COUNTERSIGN_CROSSCHECK";

}  // namespace

// Of one length, since the environment's size moves the program's stack.
LeftoverProcesses::LeftoverProcesses()
    : value_{fmt::format("{:08x}{:016x}", ::getpid(), std::chrono::steady_clock::now().time_since_epoch().count())} {}

void LeftoverProcesses::tag(Command& command) const { command.environment[tag_variable] = value_; }

bool LeftoverProcesses::exist() const {
    const std::string wanted = tag_variable + ('=' + value_);
    return any_process_has("environ", [&](const std::string& entry) { return entry == wanted; });
}

}  // namespace countersign
