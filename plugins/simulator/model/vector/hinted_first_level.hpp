#pragma once

#include "stamped_causes.hpp"
#include "vector_cache.hpp"

#include <bit>
#include <optional>

namespace countersign::sim {

/// L1i and L1d for the usual shapes and addresses, with AVX2. Nearly every step of a program hits here, so this
/// decides the speed. Lines stay in their slots and carry the time of their last use, and a table leads from a line's
/// key straight to its slot: a hit is one load, one compare and one store.
class HintedFirstLevel {
public:
    static bool can_model(Shape code, Shape data) {
        const auto usual = [](Shape shape) {
            return shape.sets_are_power_of_two() && shape.sets >= 2 && shape.sets <= most_sets &&
                   shape.ways <= set_slots;
        };
        return usual(code) && usual(data) && code.line_bytes == data.line_bytes &&
               data.line_bytes >= entry::max_access_bytes;
    }

    /// `causes` may be null.
    HintedFirstLevel(Shape code, Shape data, CauseFinder* causes)
        : line_shift_{data.line_shift()},
          out_of_reach_{entry::address.mask() & ~U64{0} << (line_shift_ + key_line.bits)},
          sides_{Side{0, data.sets - 1, data.ways}, Side{data.sets, code.sets - 1, code.ways}},
          slot_count_{(code.sets + data.sets) * set_slots} {
        Tables& tables = tables_[0];
        if (causes != nullptr) causes_.emplace(*causes, data, tables.stamps.data(), slot_count_);
        for (U32 slot = 0; slot < slot_count_; ++slot) {
            tables.keys[slot] = no_key;
            tables.stamps[slot] = slot % set_slots < sides_[is_code(slot)].ways ? 0 : no_way;
        }
    }

    /// Runs the trace up to the first access above the reach of a key, which is 128 GiB or more: all that Valgrind
    /// hands out unasked. Returns where it stopped.
    U32 run(Trace trace, Requests& misses, Counts& counts) {
        alignas(64) std::array<U32, max_trace_entries + lanes> room;
        U32* const keys = room.data();
        if (clock_ + 2 * trace.size >= no_way) renumber();
        const U32 size = list_keys(trace, keys, counts);
        causes_ ? look_up<true>(trace.entries, keys, size, misses) : look_up<false>(trace.entries, keys, size, misses);
        return size;
    }

    /// Makes two empty caches hold the same lines in the same order, and leaves causes to the constructor's finder.
    void hand_over(LruCache& code, LruCache& data) {
        renumber();
        if (causes_) causes_->hand_over(first_stamp, clock_);
        const Tables& tables = tables_[0];
        for (U32 stamp = 1; stamp < clock_; ++stamp)
            for (U32 slot = 0; slot < slot_count_; ++slot)
                if (tables.stamps[slot] == stamp)
                    (is_code(slot) != 0 ? code : data).touch(line_of(tables.keys[slot]) << line_shift_);
    }

private:
    using Stamps [[gnu::vector_size(32), gnu::may_alias]] = Stamp;
    using Words [[gnu::vector_size(32)]] = U32;
    static constexpr U32 set_slots = 16;
    static constexpr U32 first_stamp = set_slots + 1;
    static constexpr U32 most_sets = 256;
    static constexpr unsigned hint_bits = 13;
    static constexpr U32 hint_count = 1U << hint_bits;
    static_assert(2 * most_sets * set_slots <= hint_count);
    /// The key of an empty slot, and of an entry that needs a closer look. It never has a hint.
    static constexpr U32 no_key = ~U32{0};
    /// The stamp of a slot that its set does not use. An empty one has 0.
    static constexpr Stamp no_way = 0xffff;

    // A key, before it is mixed.
    static constexpr Field key_line{0, 31};
    static constexpr Field key_is_code{31, 1};
    static_assert(divide(32, key_line, key_is_code));

    // What an entry's kind comes to. Each lane sums the counts of a whole trace.
    static constexpr Field lane_loads{0, 10};
    static constexpr Field lane_stores{10, 10};
    static constexpr Field lane_skips_l1{20, 11};
    static_assert(divide(32, lane_loads, lane_stores, lane_skips_l1, key_is_code));
    static_assert(max_trace_entries / lanes <= lane_loads.max());
    static constexpr auto by_kind = [] {
        std::array<U32, lanes> table{};
        for (U32 lane = 0; lane < lanes; ++lane) {
            const auto kind = static_cast<Kind>(lane);
            table[lane] = lane_loads.holding(reads(kind)) | lane_stores.holding(writes(kind)) |
                          lane_skips_l1.holding(skips_l1(kind)) | key_is_code.holding(kind == Kind::fetch);
        }
        return table;
    }();

    struct Side {
        U32 first_set;
        U32 set_mask;
        U32 ways;
    };

    struct Tables {
        /// By a key's low bits: the key XOR its slot, or 0. XOR any other key, that is too large for a slot, unless
        /// the key is itself that small. Those are of addresses that programs do not map.
        std::array<U32, hint_count> hints;
        std::array<U32, hint_count> keys;
        std::array<Stamp, hint_count> stamps;
    };

    /// One-to-one, and arrays that lie a large power of two apart get different hints.
    static U32 key_of(U32 line, U32 code) {
        const U32 plain = line | code << key_is_code.shift;
        return plain ^ plain >> hint_bits;
    }
    static U64 line_of(U32 key) { return key_line.read(key ^ key >> hint_bits ^ key >> 2 * hint_bits); }
    static U32 is_fetch(Entry step) { return entry::kind_of(step) == Kind::fetch ? 1 : 0; }
    [[nodiscard]] bool has_no_key(Entry step) const {
        return (step & out_of_reach_) != 0 || skips_l1(entry::kind_of(step));
    }

    [[nodiscard]] U32 is_code(U32 slot) const { return slot / set_slots >= sides_[1].first_set ? 1 : 0; }

    /// Returns how many entries are within reach.
    U32 list_keys(Trace trace, U32* keys, Counts& counts) const {
        const bool some_have_no_key = list_plain_keys(trace, keys, counts);
        U32 size = trace.size;
        for (U32 position = 0; position < size && some_have_no_key; ++position) {
            const Entry step = trace.entries[position];
            if (has_no_key(step)) keys[position] = no_key;
            // A prefetch of a wild pointer, which is common, is no reason to leave this path for good.
            if ((step & out_of_reach_) != 0 && (is_fetch(step) != 0 || is_data(entry::kind_of(step)))) size = position;
        }
        std::fill_n(keys + size, lanes, no_key);
        return size;
    }

    /// A field of the upper halves of some entries.
    [[COUNTERSIGN_AVX2, gnu::always_inline]] static Words read(Field field, Words high) {
        return high >> (field.shift - 32) & static_cast<U32>(field.max());
    }

    /// Tallies the whole trace, too. Returns whether any entry should have had no key.
    [[COUNTERSIGN_AVX2, gnu::noinline]] bool list_plain_keys(Trace trace, U32* keys, Counts& counts) const {
        // A permutation reads only the lowest three bits of its indices.
        static_assert(entry::kind.bits == 3 && entry::branch.bits == 2);
        const __m256i by_branch = _mm256_setr_epi32(0, 1, 1, 1, 0, 1, 1, 1);
        const Words offset_mask = Words{} + ((1U << line_shift_) - 1);
        const Words low_shift = Words{} + line_shift_;
        const Words high_shift = 32 - low_shift;
        Words accesses{};
        Words branches{};
        Words instructions{};
        Words seen{};
        std::array<Entry, lanes> last{};
        const U32 whole = trace.size / lanes * lanes;
        for (U32 i = 0; i < lanes; ++i) last[i] = whole + i < trace.size ? trace.entries[whole + i] : 0;
        for (U32 position = 0; position < trace.size; position += lanes) {
            __builtin_prefetch(trace.entries + position + 16 * lanes);  // another core may have written it
            const auto* const pairs =
                reinterpret_cast<const float*>(position < whole ? trace.entries + position : last.data());
            const __m256 even = _mm256_loadu2_m128(pairs + 8, pairs);
            const __m256 odd = _mm256_loadu2_m128(pairs + 12, pairs + 4);
            const auto low = Words(_mm256_shuffle_ps(even, odd, _MM_SHUFFLE(2, 0, 2, 0)));
            const auto high = Words(_mm256_shuffle_ps(even, odd, _MM_SHUFFLE(3, 1, 3, 1)));
            const auto kinds =
                Words(_mm256_permutevar8x32_epi32(load_lanes(&by_kind), __m256i(high >> (entry::kind.shift - 32))));
            seen |= high;
            accesses += kinds;
            branches += Words(_mm256_permutevar8x32_epi32(by_branch, __m256i(high >> (entry::branch.shift - 32))));
            instructions += read(entry::instructions, high);
            const Words line = Words(_mm256_srlv_epi32(__m256i(low), __m256i(low_shift))) |
                               Words(_mm256_sllv_epi32(__m256i(high), __m256i(high_shift))) |
                               (kinds & static_cast<U32>(key_is_code.mask()));
            const Words last_offset = (low & offset_mask) + read(entry::size_less_one, high);
            const auto straddles = Words(_mm256_cmpgt_epi32(__m256i(last_offset), __m256i(offset_mask)));
            const Words upper = line >> hint_bits;
            store_lanes(keys + position, __m256i((line ^ upper) | straddles | Words(upper == 0)));
        }
        U64 unusual = 0;
        for (U32 lane = 0; lane < lanes; ++lane) {
            counts[loads_counter] += lane_loads.read(accesses[lane]);
            counts[stores_counter] += lane_stores.read(accesses[lane]);
            counts[branches_counter] += branches[lane];
            counts[instructions_counter] += instructions[lane];
            unusual |= (Entry{seen[lane]} << 32 & out_of_reach_) | lane_skips_l1.read(accesses[lane]);
        }
        return unusual != 0;
    }

    /// The keys end with `no_key`, so the loop over hits needs no other test.
    template <bool WithCauses>
    [[COUNTERSIGN_AVX2, gnu::noinline]] void look_up(const Entry* entries, const U32* keys, U32 size,
                                                     Requests& misses) {
        // To find causes, the two lines of a straddling access need different stamps.
        constexpr U64 tick = WithCauses ? 2 : 1;
        Tables& tables = tables_[0];
        const U64 start = (clock_ + tick - 1) / tick;
        const U32* const key_at = keys - start;
        Request* missed = misses.begin();
        for (U64 now = start;; ++now) {
            for (;;) {
                // All loads come first, so that the host need not wait to see where the stores go.
                constexpr U32 slot_count = 4;
                std::array<U32, slot_count> slots{};
#pragma GCC unroll 4
                for (U32 i = 0; i < slot_count; ++i)
                    slots[i] = tables.hints[key_at[now + i] % hint_count] ^ key_at[now + i];
                const auto hits = [&](U32 slot) {
                    if (slot >= hint_count) [[unlikely]]
                        return false;
                    tables.stamps[slot] = static_cast<Stamp>(now++ * tick);
                    return true;
                };
                if (!hits(slots[0]) || !hits(slots[1]) || !hits(slots[2]) || !hits(slots[3])) break;
            }
            const auto position = static_cast<U32>(now - start);
            const U32 key = key_at[now];
            if (key == no_key && position == size) break;
            const Entry step = entries[position];
            const auto stamp = static_cast<Stamp>(now * tick);
            missed = key == no_key
                         ? take_unusual<WithCauses>(step, position, stamp, missed)
                         : search<WithCauses>(tables, step, entry::address_of(step), key, position, stamp, missed);
        }
        clock_ = static_cast<U32>((start + size) * tick);
        misses.size = static_cast<U32>(missed - misses.begin());
    }

    template <bool WithCauses>
    [[COUNTERSIGN_AVX2, gnu::noinline]] Request* take_unusual(Entry step, U32 position, Stamp now, Request* missed) {
        const U64 address = entry::address_of(step);
        if (has_no_key(step)) [[unlikely]] {
            if ((step & out_of_reach_) == 0 && entry::kind_of(step) == Kind::flush)
                evict(static_cast<U32>(address >> line_shift_));
            *missed = Request::of(step, address, position);
            return missed + 1;
        }
        Tables& tables = tables_[0];
        const unsigned shift = line_shift_;
        const auto take = [&](U64 part, Stamp stamp) __attribute__((always_inline, target("avx2,bmi,bmi2"))) {
            const U32 key = key_of(static_cast<U32>(part >> shift), is_fetch(step));
            if (const U32 slot = tables.hints[key % hint_count] ^ key; slot < hint_count && key >= hint_count) {
                tables.stamps[slot] = stamp;
                return;
            }
            missed = search<WithCauses>(tables, step, part, key, position, stamp, missed);
            if (key == no_key) tables.hints[key % hint_count] = 0;
        };
        take(address, now);
        const U64 last_line_start = entry::last_address_of(step) >> shift << shift;
        if (last_line_start > address) take(last_line_start, static_cast<Stamp>(now + (WithCauses ? 1 : 0)));
        return missed;
    }

    /// Makes a line the most recent of its set without the help of a hint. If it was absent, adds it to the misses.
    template <bool WithCauses>
    [[COUNTERSIGN_AVX2, gnu::always_inline]] Request* search(Tables& tables, Entry step, U64 address, U32 key,
                                                             U32 position, Stamp now, Request* missed) {
        const U32 code = is_fetch(step);
        const U64 set = first_slot(static_cast<U32>(address >> line_shift_), code);
        const __m256i wanted = in_all_lanes(key);
        const __m256i first_half = _mm256_cmpeq_epi32(load_lanes(&tables.keys[set]), wanted);
        const __m256i second_half = _mm256_cmpeq_epi32(load_lanes(&tables.keys[set + lanes]), wanted);
        const bool present = lane_bits(first_half | second_half) != 0;
        auto slot = static_cast<U32>(set);
        if (present) [[unlikely]] {
            slot += _tzcnt_u32(lane_bits(first_half) | lane_bits(second_half) << lanes);
        } else {
            // Each half gives its least stamp, and above that its place.
            const auto* const halves = reinterpret_cast<const __m128i*>(&tables.stamps[set]);
            const U32 first = std::rotl(static_cast<U32>(_mm_cvtsi128_si32(_mm_minpos_epu16(halves[0]))), 16);
            const U32 second = std::rotl(static_cast<U32>(_mm_cvtsi128_si32(_mm_minpos_epu16(halves[1]))), 16);
            slot += std::min(first, second + lanes) % set_slots;
            tables.hints[std::exchange(tables.keys[slot], key) % hint_count] = 0;
            if (WithCauses && code == 0) causes_->replace(slot, address >> line_shift_);
        }
        tables.stamps[slot] = now;
        Request request = Request::of(step, address, position);
        if (WithCauses && code == 0)
            request.what.set(
                causes_->use(slot, [&](U32 watched) { tables.hints[tables.keys[watched] % hint_count] = 0; }));
        tables.hints[key % hint_count] = key ^ slot;
        if (!present) *missed++ = request;
        return missed;
    }

    void evict(U32 line) {
        if (causes_) causes_->flush(line);
        Tables& tables = tables_[0];
        for (const U32 code : {0U, 1U}) {
            const U32 key = key_of(line, code);
            for (U32 slot = first_slot(line, code), end = slot + set_slots; slot < end; ++slot) {
                if (tables.keys[slot] != key || key == no_key) continue;
                tables.keys[slot] = no_key;
                tables.stamps[slot] = 0;
                if (causes_) causes_->empty(slot);
                tables.hints[key % hint_count] = 0;
            }
        }
    }

    [[nodiscard]] U32 first_slot(U32 line, U32 code) const {
        return (sides_[code].first_set + (line & sides_[code].set_mask)) * set_slots;
    }

    /// Turns the clock back before it overflows, keeping the order of the lines.
    void renumber() {
        clock_ = first_stamp;
        if (causes_)
            clock_ = causes_->renumber(first_stamp, [&] { rank_stamps(); });
        else
            rank_stamps();
    }

    /// Replaces each stamp by its rank in its set.
    [[COUNTERSIGN_AVX2, gnu::noinline]] void rank_stamps() {
        Tables& tables = tables_[0];
        for (U32 set = 0; set < slot_count_; set += set_slots) {
            Stamps& stamps = *reinterpret_cast<Stamps*>(&tables.stamps[set]);
            Stamps ranks = -Stamps(stamps != 0);
            for (U32 way = 0, ways = sides_[is_code(set)].ways; way < ways; ++way)
                ranks -= Stamps(stamps > tables.stamps[set + way]);
            stamps = ranks | Stamps(stamps == no_way);
        }
    }

    unsigned line_shift_;
    Entry out_of_reach_;
    std::array<Side, 2> sides_;  ///< data, then code
    U32 slot_count_;
    Array<Tables> tables_{1};
    U32 clock_ = first_stamp;
    std::optional<StampedCauseFinder> causes_;
};

}  // namespace countersign::sim
