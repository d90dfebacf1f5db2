#pragma once

#include "region_records.hpp"

#include <mutex>
#include <string>

namespace countersign {

/// The writing end of one process's region file. It keeps no descriptor open, and its records never move.
class RegionFile {
public:
    /// Throws Error.
    explicit RegionFile(const std::string& folder);

    /// Zeroed room for a record of `bytes`, with its size filled in. Throws Error, and says so in the file.
    template <class Record>
    Record& add(std::size_t bytes) {
        return static_cast<Record&>(add_record(bytes));
    }
    void note_pinned_counters() { header_->has_pinned = 1; }
    std::uint32_t next_meter() { return meters_++; }

private:
    records::Header& add_record(std::size_t bytes);
    /// Maps a new stretch of at least `bytes` at the file's end. Returns an errno, or 0.
    int grow(std::size_t bytes);

    std::string path_;
    records::FileHeader* header_ = nullptr;
    std::atomic<std::uint32_t> meters_ = 0;
    std::mutex mutex_;
    std::span<std::byte> room_;
    std::size_t file_bytes_ = 0;
};

}  // namespace countersign
