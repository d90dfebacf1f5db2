#pragma once

#include "config.hpp"
#include "counts.hpp"

#include <array>

namespace countersign::sim {

/// One step of a program, as its address plus a constant, so that generated code makes it with one addition.
///
///     bits  0-46  address         bits 48-52  size - 1         bits 56-58  load, store, branch
///     bit     47  is a fetch      bits 54-55  bypass, flush    bits 59-63  instructions retired
///
/// An entry that is neither a fetch, a load, a store nor a flush is a software prefetch.
using Entry = U64;

namespace entry {
inline constexpr Entry address_mask = (Entry{1} << 47) - 1;
inline constexpr Entry fetch = Entry{1} << 47;
inline constexpr Entry bypass_l1 = Entry{1} << 54;
inline constexpr Entry flush = Entry{1} << 55;
inline constexpr Entry prefetch = 0;
inline constexpr Entry load = Entry{1} << 56;
inline constexpr Entry store = Entry{1} << 57;
inline constexpr Entry branch = Entry{1} << 58;
inline constexpr Entry instruction = Entry{1} << 59;
inline constexpr unsigned max_instructions = 31;
inline constexpr unsigned max_access_bytes = 32;

constexpr Entry size(unsigned bytes) { return Entry{bytes - 1} << 48; }

constexpr U64 address_of(Entry entry) { return entry & address_mask; }
constexpr U64 last_address_of(Entry entry) { return address_of(entry) + ((entry >> 48) & (max_access_bytes - 1)); }
}  // namespace entry

/// Calls `add(counter, amount)` for the counts that an entry carries.
template <class Add>
void tally(Entry step, Add add) {
    add(loads_counter, step / entry::load & 1);
    add(stores_counter, step / entry::store & 1);
    add(branches_counter, step / entry::branch & 1);
    add(instructions_counter, step / entry::instruction);
}

inline constexpr U32 max_trace_entries = 4096;

/// Up to `max_trace_entries` steps of one thread.
struct Trace {
    const Entry* entries;
    const U64* sites;  ///< the instruction behind each entry; needed only for strides and attribution
    U32 size;
};

/// Why a line was not in a cache.
enum class Cause : U8 { conflict, capacity, cold };

/// A line that one level asks of the next.
struct Request {
    enum class Kind : U8 { prefetch, load, store, fetch, flush };

    /// Its kind, its cause and whether it follows a stride, as one small number to index tables by.
    struct Class {
        static constexpr unsigned count = 64;
        U32 bits;

        [[nodiscard]] constexpr Kind kind() const { return static_cast<Kind>(bits & 7); }
        [[nodiscard]] constexpr bool is_data() const { return kind() == Kind::load || kind() == Kind::store; }
        [[nodiscard]] constexpr Cause cause() const { return static_cast<Cause>(bits >> 3 & 3); }
        [[nodiscard]] constexpr bool strided() const { return (bits & 32) != 0; }
        void set(Cause cause) { bits = (bits & ~24U) | static_cast<U32>(cause) << 3; }
        void set_strided(bool strided) { bits |= strided ? 32 : 0; }
    };

    static constexpr Request of(Entry step, U64 address, U32 position) {
        // A digit for each mix of the flush, load and store bits. A read-modify-write misses as a load.
        constexpr U32 kinds = 0x01020140;
        const U32 kind = (kinds >> (step / entry::flush % 8 * 4) & 7) + (step / entry::fetch & 1) * 3;
        return {address, position, {kind}};
    }

    U64 address;
    U32 position;  ///< of its entry in the trace; an access that straddles lines makes several requests
    Class what;
};

/// The requests that missed one level, in order.
struct Requests {
    static constexpr U32 capacity = max_trace_entries * (entry::max_access_bytes / min_line_bytes + 1);
    Array<Request> buffer{capacity};
    U32 size = 0;

    void push(const Request& request) { buffer[size++] = request; }
    [[nodiscard]] Request* begin() const { return buffer.begin(); }
    [[nodiscard]] Request* end() const { return buffer.begin() + size; }
};

}  // namespace countersign::sim
