#pragma once

#include <countersign/fields.hpp>
#include <countersign/module_names.hpp>

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace countersign {

/// One version of a file that the program mapped.
struct ProfiledModule {
    /// As the program knew it, or a name in brackets for code without a file.
    std::string path;
    /// Where that very file can be read, if not at `path`. For generated code, its perf map.
    std::string readable_at;
    /// It has been replaced or removed since, so nothing may be named from it.
    bool is_gone = false;

    auto operator<=>(const ProfiledModule&) const = default;
};

/// A place in a mapped file, which stays the same wherever the file was loaded.
struct ModuleAddress {
    /// An index into `Profile::modules`.
    std::uint32_t module = 0;
    /// The offset in the file that the mapping implies, continued past the file's end for `.bss`.
    /// In a module without a file, the address itself.
    std::uint64_t offset = 0;

    auto operator<=>(const ModuleAddress&) const = default;
};

enum class ObjectKind : std::uint8_t { global, heap, stack };
constexpr std::array<std::string_view, 3> names_of(ObjectKind /*tag*/) { return {"global", "heap", "stack"}; }

/// The sizes of the blocks that were allocated through one series of calls, or of a variable.
struct BlockSizes {
    std::uint64_t blocks = 0;
    std::uint64_t smallest_bytes = 0;
    std::uint64_t largest_bytes = 0;
    /// Any two differ by a multiple of this; 0 if all are equal.
    std::uint64_t step_bytes = 0;
};

/// One instruction's accesses to an object, by their offsets in its variable or blocks.
struct ProfiledAccess {
    /// The instruction's: an index into `Profile::modules`.
    std::uint32_t module = 0;
    /// Of each access.
    std::uint32_t bytes = 0;
    std::uint64_t count = 0;
    std::uint64_t lowest_offset = 0;
    std::uint64_t highest_offset = 0;
    /// Any two offsets differ by a multiple of this; 0 if all are equal.
    std::uint64_t step_bytes = 0;
    /// A fair sample of them, if they differ and are many.
    std::vector<std::uint64_t> offsets;
};

/// Lines that were fetched into L1, by the bytes of the smallest fully associative LRU cache that would still have held
/// them.
using ReuseCounts = std::map<std::uint64_t, std::uint64_t>;
/// The key for lines that were never used before.
inline constexpr std::uint64_t first_use = ~std::uint64_t{0};

struct ProfiledObject {
    ObjectKind kind = ObjectKind::global;
    /// A global: one address inside it. A heap block: one in each call that led to its allocation, innermost first.
    std::vector<ModuleAddress> addresses;

    // A backend that does not see every access leaves these empty.
    BlockSizes sizes;
    /// For each of `addresses`: the most bytes that were live at once in all blocks that have the same calls up to it.
    std::vector<std::uint64_t> shared_peak_bytes;
    std::uint64_t peak_bytes = 0;
    std::vector<ProfiledAccess> accesses;
    ReuseCounts reuses;
};

/// An instruction that made a call, after the calls that led to it.
struct ProfiledCall {
    /// An earlier index into `Profile::calls`.
    std::optional<std::uint32_t> caller;
    /// Any of the instruction's bytes.
    ModuleAddress code;
};

struct ProfileRow {
    ModuleAddress code;
    /// An index into `Profile::objects`, if the data is known.
    std::optional<std::uint32_t> object;
    /// One per counter of the plan. Samples are already multiplied by their period.
    std::vector<std::uint64_t> counts;
    /// The step between this instruction's addresses, if most of its misses follow one; otherwise 0.
    std::int64_t stride_bytes = 0;
    /// If the plan keeps threads apart. A process's are numbered from 0, as they start.
    std::optional<std::uint32_t> thread;
    /// An index into `Profile::calls`: the innermost that was open.
    std::optional<std::uint32_t> call;
    /// An index into `Profile::region_sets`.
    std::optional<std::uint32_t> regions;
    /// Of the lines that it fetched into L1, and those of them that were used before they left. 0 if that is not known.
    std::uint64_t fetched_bytes = 0;
    std::uint64_t used_bytes = 0;
};

/// What one instruction of one thread did to memory that threads share.
struct ProfiledUse {
    ModuleAddress code;
    std::optional<std::uint32_t> call;
    std::optional<std::uint32_t> object;
    std::uint32_t thread = 0;
    /// The address of a cache line that threads fought over, or 0 for any that they only handed over.
    std::uint64_t line = 0;
    /// The bytes that it used in that line, and how far into its variable or block the first of them is.
    std::vector<std::uint32_t> bytes;
    std::optional<std::uint64_t> offset;
    std::uint64_t reads = 0;
    std::uint64_t writes = 0;
    std::uint64_t misses = 0;
    std::uint64_t false_misses = 0;
    /// Those misses, and the writes that had to wait for readers.
    std::uint64_t waits = 0;
};

/// Counts by address, as a backend attributes them. Rows may repeat an address; the core adds them up and names them.
struct Profile {
    std::vector<ProfiledModule> modules;
    std::vector<ProfiledCall> calls;
    /// The names of regions that were open together.
    std::vector<std::vector<std::string>> region_sets;
    std::vector<ProfiledObject> objects;
    std::vector<ProfileRow> rows;
    std::vector<ProfiledUse> shared_uses;
    /// Of all data.
    ReuseCounts reuses;
};

}  // namespace countersign
