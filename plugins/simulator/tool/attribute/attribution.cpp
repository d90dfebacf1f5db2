// The analysis behind `record`: counts by instruction and data object.

#include "shared_lines.hpp"
#include "tool/system/system.hpp"

namespace countersign::sim {
namespace {

constexpr CounterMask counters_of_every_entry =
    bit_of(instructions_counter) | bit_of(branches_counter) | bit_of(loads_counter) | bit_of(stores_counter);

/// One row of counts for each pair of a site and an object that has any.
class Rows {
public:
    Rows(CounterMask counters, ObjectMap& objects)
        : spare_column_{static_cast<U32>(std::popcount(counters))},
          profile_{objects, spare_column_ + 1},
          shared_lines_{profile_, objects, exchange().model.l1d} {
        // A spare column takes the counters that are not wanted, which saves a branch.
        for (Counter counter = 0; counter < counter_count; ++counter)
            columns_[counter] = (counters & bit_of(counter)) != 0
                                    ? static_cast<U32>(std::popcount(counters & (bit_of(counter) - 1)))
                                    : spare_column_;
    }

    /// Those that follow are this thread's alone.
    void set_thread(U32 thread) {
        thread_ = thread;
        thread_key_ = thread * 0x9e3779b97f4a7c15U >> 1;
    }

    LiveProfile::Row row_of(U32 site, ObjectId object, U64 address) {
        const U64 key = (U64{site} << 32 | object) ^ thread_key_;
        Recent& recent = recent_[(site + object * 331) % recent_count];
        if (recent.key_plus_one != key + 1) [[unlikely]]
            recent = {key + 1, find_or_add(key, site, object, address)};
        return recent.row;
    }

    [[nodiscard]] U32 column_of(Counter counter) const { return columns_[counter]; }
    [[nodiscard]] U32 spare_column() const { return spare_column_; }
    SharedLines& shared_lines() { return shared_lines_; }
    void save() { profile_.move_to_file(); }

private:
    static constexpr U32 recent_count = 4096;
    struct Recent {
        U64 key_plus_one;
        LiveProfile::Row row;
    };

    [[gnu::noinline]] LiveProfile::Row find_or_add(U64 key, U32 site, ObjectId object, U64 address) {
        LiveProfile::Row& row = rows_[key];
        if (row.cells == nullptr) row = profile_.add_row(site, object, address, thread_);
        return row;
    }

    U32 spare_column_;
    std::array<U32, counter_count> columns_{};
    LiveProfile profile_;
    SharedLines shared_lines_;
    U32 thread_ = 0;
    U64 thread_key_ = 0;
    HashMap<LiveProfile::Row> rows_;
    Array<Recent> recent_{recent_count};
};

class Attribution final : public Analysis {
public:
    Attribution() {
        LiveProfile::attach_store();
        for (const Level level : all_levels) {
            for (U32 bits = 0; bits < Request::Class::count; ++bits) {
                auto& columns = miss_columns_[static_cast<unsigned>(level)][bits];
                columns.fill(static_cast<U8>(rows_->spare_column()));
                U8* next = columns.data();
                for_each_counter(level, {bits}, exchange().model.find_causes,
                                 [&](Counter counter) { *next++ = static_cast<U8>(rows_->column_of(counter)); });
            }
            has_code_sites_ |= (counters_ & bit_of(miss_counter(level, MissCount::fetch))) != 0;
        }
    }

    [[nodiscard]] Sites needed_sites() const override {
        return has_code_sites_ || (counters_ & time_counters) != 0 ? Sites::of_all : Sites::of_data;
    }

    void take(Trace trace, const Hierarchy& model, const Charges& charges,
              std::span<const ObjectChange> changes) override {
        if (is_by_thread_) rows_->set_thread(trace.thread);
        list_others(trace, model, charges);
        find_rows(trace, model, changes);
        const Rows& rows = *rows_;
        for (const Charge& charge : charges.list)
            for_each_counter(charge, [&](Counter counter) {
                cells_at_[charge.position][rows.column_of(counter)] += charge.ticks * charges.scale / ticks_per_cycle;
            });
        for (const Level level : all_levels) {
            const auto& columns_by_class = miss_columns_[static_cast<unsigned>(level)];
            model.for_each_miss(level, [&](const Request& miss, U32 amount) {
                U64* const cells = cells_at_[miss.position];
                const auto [first, second, third] = columns_by_class[miss.what.bits];
                cells[first] += amount;
                cells[second] += amount;
                cells[third] += amount;
            });
        }
        for (const SharedUse& use : model.shared_uses()) {
            if (!use.misses) continue;
            U64* const cells = cells_at_[use.position];
            const bool is_load = reads(entry::kind_of(trace.entries[use.position]));
            for_each_sharing_counter(is_load ? MissCount::load : MissCount::store,
                                     [&](Counter counter) { ++cells[rows.column_of(counter)]; });
            cells[rows.column_of(false_sharing_counter)] += use.is_false ? 1 : 0;
        }
        for (const Request& miss : model.dtlb_load_misses())
            ++cells_at_[miss.position][rows.column_of(dtlb_load_misses_counter)];
        if ((counters_ & counters_of_every_entry) == 0) return;
        for (U32 position = 0; position < trace.size; ++position) {
            U64* const cells = cells_at_[position];
            tally(trace.entries[position],
                  [&](Counter counter, U64 amount) { cells[rows.column_of(counter)] += amount; });
        }
    }

    void save() override { rows_->save(); }

    void forget() override { destroy(std::exchange(rows_, create<Rows>(counters_, objects_))); }

private:
    /// Lists the positions that will be counted though they may not miss L1, in order.
    void list_others(Trace trace, const Hierarchy& model, const Charges& charges) {
        others_.clear();
        const bool wants_every_entry = (counters_ & counters_of_every_entry) != 0;
        if (!wants_every_entry && model.dtlb_load_misses().size == 0 && charges.list.size() == 0 &&
            model.shared_uses().empty())
            return;
        std::array<bool, max_trace_entries> is_wanted;
        std::fill_n(is_wanted.begin(), trace.size, wants_every_entry);
        for (const Request& walk : model.dtlb_load_misses()) is_wanted[walk.position] = true;
        for (const SharedUse& use : model.shared_uses()) is_wanted[use.position] = true;
        for (const Charge& charge : charges.list) is_wanted[charge.position] = true;
        for (U32 position = 0; position < trace.size; ++position)
            if (is_wanted[position]) others_.push(position);
    }

    /// Finds the row of each position that will be counted, with the objects as they were at that point.
    void find_rows(Trace trace, const Hierarchy& model, std::span<const ObjectChange> changes) {
        auto change = changes.begin();
        Rows& rows = *rows_;
        const auto find_row = [&](U32 position) __attribute__((always_inline)) {
            for (; change != changes.end() && change->position <= position; ++change) objects_.apply(*change);
            const Entry step = trace.entries[position];
            const U64 address = entry::address_of(step);
            const ObjectId object = is_data(entry::kind_of(step)) ? objects_.object_at(address) : unknown_object;
            const LiveProfile::Row row = rows.row_of(static_cast<U32>(trace.sites[position]), object, address);
            cells_at_[position] = row.cells;
            return row.strides;
        };
        const U32* other = others_.begin();
        std::span uses =
            (counters_ & bit_of(sharing_counter)) != 0 ? model.shared_uses() : std::span<const SharedUse>{};
        const auto find_others_before = [&](U32 end) __attribute__((noinline)) {
            for (; other != others_.end() && *other < end; ++other) {
                find_row(*other);
                if (uses.empty() || uses.front().position != *other) continue;
                rows.shared_lines().add(trace, uses.front(),
                                        objects_.object_at(entry::address_of(trace.entries[*other])));
                uses = uses.subspan(1);
            }
        };
        const bool has_others = others_.size() != 0;
        for (const Request& miss : model.misses(Level::l1)) {
            const bool is_counted = miss.what.is_data() || has_code_sites_;
            if (!is_counted) cells_at_[miss.position] = spare_row_.data();
            if (has_others) find_others_before(miss.position + 1);
            if (!is_counted) continue;
            StrideVote* const strides = find_row(miss.position);
            if (miss.what.is_data()) strides->add(miss.address);
        }
        find_others_before(trace.size);
        for (; change != changes.end(); ++change) objects_.apply(*change);
    }

    CounterMask counters_ = exchange().attributed;
    bool is_by_thread_ = exchange().attributes_by_thread;
    bool has_code_sites_ = (counters_ & counters_of_every_entry) != 0;
    ObjectMap objects_;
    Rows* rows_ = create<Rows>(counters_, objects_);
    /// By level and Request::Class.
    std::array<std::array<std::array<U8, 3>, Request::Class::count>, all_levels.size()> miss_columns_{};
    List<U32> others_;
    std::array<U64*, max_trace_entries> cells_at_{};
    std::array<U64, counter_count + 1> spare_row_{};
};

}  // namespace

Analysis* start_attribution() { return exchange().attributed != 0 ? create<Attribution>() : nullptr; }

}  // namespace countersign::sim
