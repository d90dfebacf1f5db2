#pragma once

#include "config/descriptions.hpp"

#include <filesystem>
#include <span>

// Reading what the importers are given.
namespace countersign::importing {

/// Intel's largest event file has 5 MB.
inline constexpr std::uint64_t largest_input_bytes = 64U << 20U;

struct InputFile {
    std::filesystem::path path;
    /// The user named it, rather than its folder, so it is an error if it is of no use.
    bool named = false;
};

/// The named files, and those with `extension` in the named folders and up to `depth` levels below; each once.
[[nodiscard]] std::vector<InputFile> input_files(std::span<const std::string> paths, std::string_view extension,
                                                 int depth);

/// A JSON value. Numbers and booleans are held as text, which is how the vendors mostly write them anyway.
struct Record {
    std::string key;
    std::string text;
    /// An object's members or an array's items.
    std::vector<Record> children;

    /// An empty record if there is no such member.
    [[nodiscard]] const Record& operator[](std::string_view member) const;
};

[[nodiscard]] Record read_json(const std::filesystem::path& path);

/// A line of the mapfile.csv that Intel's repository and the kernel's folders have.
struct MapRow {
    /// A regular expression over "VENDOR-FAMILY-MODEL[-STEPPING]", or an Arm main ID register.
    std::string processors;
    std::filesystem::path folder;
    /// A file or folder below `folder`, where the mapfile is.
    std::filesystem::path target;
    std::string type;
    /// The kernel's PMU for one core type of a hybrid CPU; empty otherwise.
    std::string pmu;
};

/// The mapfile among `files`, or else the nearest above the first of them; empty if there is none.
[[nodiscard]] std::vector<MapRow> nearest_mapfile(std::span<const InputFile> files);
/// The implementer and part in an Arm main ID register.
[[nodiscard]] CpuMatch arm_core(std::uint64_t id);
/// The processors that fit one of `patterns` and none of `excluded`.
[[nodiscard]] std::vector<CpuMatch> matches_of(std::span<const std::string> patterns,
                                               std::span<const std::string> excluded = {});

}  // namespace countersign::importing
