#pragma once

#include "config.hpp"
#include "counts.hpp"

namespace countersign::sim {

/// Some neighbouring bits of a word.
struct Field {
    unsigned shift;
    unsigned bits;

    [[nodiscard]] constexpr unsigned end() const { return shift + bits; }
    [[nodiscard]] constexpr U64 max() const { return (U64{1} << bits) - 1; }
    [[nodiscard]] constexpr U64 mask() const { return max() << shift; }
    [[nodiscard]] constexpr U64 read(U64 word) const { return word >> shift & max(); }
    [[nodiscard]] constexpr U64 holding(auto value) const { return static_cast<U64>(value) << shift; }
};

/// Whether the fields cover a word's lowest `bits`, and none overlaps another.
constexpr bool divide(unsigned bits, auto... fields) {
    return (fields.bits + ...) == bits && (fields.mask() | ...) == ~U64{0} >> (64 - bits);
}

/// What a step does at its address. `modify` loads and then stores; `prefetch_to_l2` passes L1 by.
enum class Kind : U8 { prefetch, load, store, modify, fetch, flush, prefetch_to_l2 };
constexpr bool is_data(Kind kind) { return kind >= Kind::load && kind <= Kind::modify; }
constexpr bool reads(Kind kind) { return kind == Kind::load || kind == Kind::modify; }
constexpr bool writes(Kind kind) { return kind == Kind::store || kind == Kind::modify; }
constexpr bool skips_l1(Kind kind) { return kind >= Kind::flush; }

/// A branch among the instructions that an entry retires. Only a call's or a return's own access to the return address
/// has that sort.
enum class Branch : U8 { none, any, call, ret };

/// One step of a program, as its address plus a constant, so that generated code makes it with one addition.
using Entry = U64;

namespace entry {
inline constexpr Field address{0, 48};
inline constexpr Field size_less_one{48, 6};
inline constexpr Field kind{54, 3};
inline constexpr Field branch{57, 2};
inline constexpr Field instructions{59, 5};  ///< retired
static_assert(divide(64, address, size_less_one, kind, branch, instructions));
static_assert(static_cast<U64>(Kind::prefetch_to_l2) <= kind.max() && static_cast<U64>(Branch::ret) <= branch.max());

inline constexpr U32 max_access_bytes = size_less_one.max() + 1;

/// All but the address and the counts.
constexpr Entry tag(Kind what, U32 bytes = 1) { return kind.holding(what) | size_less_one.holding(bytes - 1); }
constexpr Kind kind_of(Entry step) { return static_cast<Kind>(kind.read(step)); }
constexpr U64 address_of(Entry step) { return address.read(step); }
constexpr U64 last_address_of(Entry step) { return address_of(step) + size_less_one.read(step); }

/// The fetch with which a block begins has the block's own address, and is the only fetch of one byte.
constexpr Entry block_start(U64 start) { return tag(Kind::fetch) | start; }
constexpr Entry fetch_of(U64 code) { return tag(Kind::fetch, 2) | (address.read(code) & ~U64{1}); }
constexpr bool starts_block(Entry fetch) { return size_less_one.read(fetch) == 0; }
}  // namespace entry

/// Calls `add(counter, amount)` for the counts that an entry carries.
template <class Add>
void tally(Entry step, Add add) {
    add(loads_counter, U64{reads(entry::kind_of(step))});
    add(stores_counter, U64{writes(entry::kind_of(step))});
    add(branches_counter, U64{entry::branch.read(step) != 0});
    add(instructions_counter, entry::instructions.read(step));
}

/// A word has a bit for each byte of a line, or for each 64th of a longer one.
constexpr unsigned line_part_shift(unsigned line_shift) { return line_shift > 6 ? line_shift - 6 : 0; }

/// Such a word for the line that holds `address`, with the bytes from there to `last`.
constexpr U64 bytes_in_line(U64 address, U64 last, unsigned line_shift) {
    const U64 end_of_line = (U64{1} << line_shift) - 1;
    const U64 from = (address & end_of_line) >> line_part_shift(line_shift);
    const U64 to = (std::min(last, address | end_of_line) & end_of_line) >> line_part_shift(line_shift);
    return ~U64{0} << from & ~U64{0} >> (63 - to);
}

inline constexpr U32 max_trace_entries = 4096;

/// Virtual time, which counts steps: about one for each entry of a thread's trace.
using Moment = U64;

/// Up to `max_trace_entries` steps of one thread.
struct Trace {
    const Entry* entries;
    const U64* sites;  ///< the instruction behind each entry; only if strides or an analysis need it
    U32 size;
    U32 thread = 1;  ///< a process's are numbered as they start
    Moment start = 0;
};

/// Why a line was not in a cache.
enum class Cause : U8 { conflict, capacity, cold };

/// A line that one level asks of the next.
struct Request {
    /// Its kind, its cause and whether it follows a stride, as one small number to index tables by.
    struct Class {
        static constexpr Field kind_field{0, entry::kind.bits};
        static constexpr Field cause_field{kind_field.end(), 2};
        static constexpr Field strided_field{cause_field.end(), 1};
        static constexpr unsigned count = 1U << strided_field.end();
        U32 bits;

        [[nodiscard]] constexpr Kind kind() const { return static_cast<Kind>(kind_field.read(bits)); }
        [[nodiscard]] constexpr bool is_data() const { return sim::is_data(kind()); }
        [[nodiscard]] constexpr Cause cause() const { return static_cast<Cause>(cause_field.read(bits)); }
        [[nodiscard]] constexpr bool strided() const { return strided_field.read(bits) != 0; }
        void set(Cause cause) { bits = static_cast<U32>((bits & ~cause_field.mask()) | cause_field.holding(cause)); }
        void set_strided(bool strided) { bits |= static_cast<U32>(strided_field.holding(strided)); }
    };

    static constexpr Request of(Entry step, U64 address, U32 position) {
        return {address, position, {static_cast<U32>(Class::kind_field.holding(entry::kind_of(step)))}};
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
