#pragma once

#include "profile.hpp"

namespace countersign::sim {

/// Counts who uses which bytes of the lines that threads fight over. What is only handed over is counted by object.
class SharedLines {
public:
    SharedLines(LiveProfile& profile, ObjectMap& objects, Shape l1d)
        : profile_{profile}, objects_{objects}, line_shift_{l1d.line_shift()} {}

    /// While the objects are as they were at that point.
    void add(Trace trace, const SharedUse& use, ObjectId object, Path path) {
        const Entry step = trace.entries[use.position];
        const U64 address = entry::address_of(step);
        const auto site = static_cast<U32>(trace.sites[use.position]);
        const auto key_for = [&](U64 line) {
            return mixed(mixed(mixed(0, U64{site} << 32 | object), U64{trace.thread} << 32 | path), line);
        };
        if (path == unknown_path) path = empty_path;
        U64 line = use.line_is_contested ? address >> line_shift_ << line_shift_ : 0;
        if (count_ >= most_rows && rows_.find(key_for(line)) == nullptr) {
            line = 0;
            path = empty_path;
        }
        SharedRow*& row = rows_[key_for(line)];
        if (row == nullptr) {
            const U64 start = line != 0 ? objects_.start_of(address) : 0;
            row = profile_.add_shared_row(site, object, address, {.path = path, .thread = trace.thread},
                                          {.line = line, .object_start = start});
            ++count_;
        }
        row->bytes |= bytes_in_line(address, entry::last_address_of(step), line_shift_);
        row->reads += reads(entry::kind_of(step)) ? 1 : 0;
        row->writes += writes(entry::kind_of(step)) ? 1 : 0;
        row->misses += use.misses ? 1 : 0;
        row->waits += use.waits() ? 1 : 0;
        row->false_misses += use.is_false ? 1 : 0;
    }

private:
    /// Further lines are counted by object too, and without their paths.
    static constexpr U64 most_rows = 1 << 17;

    LiveProfile& profile_;
    ObjectMap& objects_;
    unsigned line_shift_;
    HashMap<SharedRow*> rows_;
    U64 count_ = 0;
};

}  // namespace countersign::sim
