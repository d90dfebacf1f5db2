#pragma once

#include <countersign/export.h>
#include <countersign/site.hpp>
#include "element_type.hpp"

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

namespace countersign {

/// A sampler sees no allocations, so all of the heap is one object, along with the stacks of further threads.
inline constexpr const char* anonymous_memory = "anonymous memory";

struct CodeFrame : CallFrame {
    /// Its function looks like an allocator's wrapper.
    bool allocates = false;
};

/// The names of one module's profiled addresses, by file offset.
struct ModuleNames {
    std::string short_name;
    /// The function, and then each that is inlined there, down to the instruction.
    std::unordered_map<std::uint64_t, std::vector<CodeFrame>> code;
    std::unordered_map<std::uint64_t, ObjectName> globals;
    /// Why it has no source lines although it is the user's; empty otherwise.
    std::string problem;
};

/// Names every address in `profile`, with one entry per module. It is in a library of its own, so that commands which
/// name nothing need not load libdw and the four libraries behind that. `weights` are the events in each module.
/// `types` gets an entry for each of the profile's objects, which is null unless its type is certain.
extern "C" COUNTERSIGN_API void countersign_symbolize(const Profile& profile, const std::vector<std::uint64_t>& weights,
                                                      std::vector<ModuleNames>& modules, ObjectTypes& types);

[[nodiscard]] inline const std::vector<CodeFrame>& frames_at(const ModuleAddress& address,
                                                             const std::vector<ModuleNames>& modules) {
    return modules[address.module].code.at(address.offset);
}

}  // namespace countersign
