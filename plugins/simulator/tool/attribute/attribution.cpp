// The analysis behind `record`: counts by instruction, data object and call path.

#include "layout.hpp"
#include "rows.hpp"
#include "shared_lines.hpp"
#include "tool/system/system.hpp"

namespace countersign::sim {
namespace {

constexpr CounterMask counters_of_every_entry =
    bit_of(instructions_counter) | bit_of(branches_counter) | bit_of(loads_counter) | bit_of(stores_counter);

/// A row's cells begin with its LineCounts.
constexpr U32 first_column = sizeof(LineCounts) / sizeof(U64);

/// What a forked child and an exec begin afresh.
struct Findings {
    Findings(Subjects& subjects, CallStacks& stacks, U32 cells_per_row)
        : profile{subjects, cells_per_row},
          rows{profile, subjects.paths, stacks},
          shared_lines{profile, subjects.objects, exchange().model.l1d},
          layout{profile, subjects, exchange().model.l1d, exchange().samples_layout} {}

    LiveProfile profile;
    Rows rows;
    SharedLines shared_lines;
    Layout layout;
};

class Attribution final : public Analysis {
public:
    Attribution() {
        LiveProfile::attach_store();
        // A spare column takes the counters that are not wanted, which saves a branch.
        for (Counter counter = 0; counter < counter_count; ++counter)
            columns_[counter] = (counters_ & bit_of(counter)) != 0
                                    ? first_column + static_cast<U32>(std::popcount(counters_ & (bit_of(counter) - 1)))
                                    : spare_column_;
        for (const Level level : all_levels) {
            for (U32 bits = 0; bits < Request::Class::count; ++bits) {
                auto& columns = miss_columns_[static_cast<unsigned>(level)][bits];
                columns.fill(static_cast<U8>(spare_column_));
                U8* next = columns.data();
                for_each_counter(level, {bits}, exchange().model.find_causes,
                                 [&](Counter counter) { *next++ = static_cast<U8>(columns_[counter]); });
            }
            has_code_sites_ |= (counters_ & bit_of(miss_counter(level, MissCount::fetch))) != 0;
        }
    }

    [[nodiscard]] Sites needed_sites() const override {
        return has_code_sites_ || (counters_ & time_counters) != 0 ? Sites::of_all : Sites::of_data;
    }

    void take(Trace trace, const Hierarchy& model, const Charges& charges, std::span<const Change> changes) override {
        if (std::exchange(thread_, trace.thread) != thread_) {
            stacks_.set_thread(thread_);
            update_context();
        }
        list_others(trace, model, charges);
        findings_->layout.begin(trace, model.misses(Level::l1));
        find_rows(trace, model, changes);
        findings_->layout.end(model.misses(Level::l1), [&](U32 position) -> LineCounts& {
            return *reinterpret_cast<LineCounts*>(cells_at_[position]);
        });
        for (const Charge& charge : charges.list)
            for_each_counter(charge, [&](Counter counter) {
                cells_at_[charge.position][columns_[counter]] += charge.ticks * charges.scale / ticks_per_cycle;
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
                                     [&](Counter counter) { ++cells[columns_[counter]]; });
            cells[columns_[false_sharing_counter]] += use.is_false ? 1 : 0;
        }
        for (const Request& miss : model.dtlb_load_misses())
            ++cells_at_[miss.position][columns_[dtlb_load_misses_counter]];
        if ((counters_ & counters_of_every_entry) == 0) return;
        for (U32 position = 0; position < trace.size; ++position) {
            U64* const cells = cells_at_[position];
            tally(trace.entries[position], [&](Counter counter, U64 amount) { cells[columns_[counter]] += amount; });
        }
    }

    void save() override {
        findings_->layout.finish();
        findings_->profile.move_to_file();
    }

    void forget() override {
        subjects_.heap.forget_counts();
        destroy(std::exchange(findings_, create<Findings>(subjects_, stacks_, spare_column_ + 1)));
        update_context();
    }

private:
    void update_context() {
        findings_->rows.set_context(exchange().attributes_by_thread ? thread_ : 0, subjects_.regions.around(thread_));
    }

    [[gnu::noinline]] void apply(const Change& change) {
        ObjectMap& objects = subjects_.objects;
        findings_->layout.find_objects_before(change.position);
        const bool is_new_memory = change.kind == Change::Kind::add_block || change.kind == Change::Kind::add_mapping;
        if (is_new_memory && has_pools_) objects.erase_blocks(change.start, change.size);
        switch (change.kind) {
            case Change::Kind::add_block:
                return objects.add_block(change.start, change.size, subjects_.heap.allocated_by(stacks_.frames(true)));
            case Change::Kind::remove_block:
                return objects.remove_block(change.start);
            case Change::Kind::add_mapping:
                return objects.set_range(change.start, change.size, subjects_.heap.allocated_by(stacks_.frames(false)));
            case Change::Kind::set_range:
                return objects.set_range(change.start, change.size, change.object, change.segment);
            case Change::Kind::jump:
                return stacks_.jump(change.start);
            case Change::Kind::begin_handler:
                return stacks_.begin_handler(change.start, change.object, change.size);
            case Change::Kind::end_thread:
                return stacks_.end_thread();
            case Change::Kind::begin_region:
            case Change::Kind::end_region:
                subjects_.regions.set_open(change.size != 0 ? OpenRegions::all_threads : thread_, change.object,
                                           change.kind == Change::Kind::begin_region);
                return update_context();
            case Change::Kind::name_region:
                return findings_->profile.add_name_of(change.object);
        }
    }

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

    /// Finds the row of each position that will be counted, with the objects and calls as they were at that point.
    void find_rows(Trace trace, const Hierarchy& model, std::span<const Change> changes) {
        auto change = changes.begin();
        list_calls_and_returns(trace, calls_and_returns_.data());
        const U32* call = calls_and_returns_.data();
        const auto reach = [&](U32 position) __attribute__((always_inline)) {
            for (; change != changes.end() && change->position <= position; ++change) {
                call = stacks_.follow(trace, call, change->position);
                apply(*change);
            }
            if (*call < position) call = stacks_.follow(trace, call, position);
        };
        Rows& rows = findings_->rows;
        U64 lookups = 0;
        ObjectId object = unknown_object;
        const auto find_row = [&](U32 position) __attribute__((always_inline)) {
            reach(position);
            const Entry step = trace.entries[position];
            const U64 address = entry::address_of(step);
            object = is_data(entry::kind_of(step)) ? subjects_.objects.object_at(address) : unknown_object;
            const LiveProfile::Row row = rows.row_of(static_cast<U32>(trace.sites[position]), object, address);
            ++lookups;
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
                findings_->shared_lines.add(trace, uses.front(), object, stacks_.path(subjects_.paths, false));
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
        reach(trace.size);
        add_shared(exchange().row_lookups, lookups);
        if (const U64 pooled = rows.end_batch(); pooled != 0) add_shared(exchange().pooled_lookups, pooled);
    }

    CounterMask counters_ = exchange().attributed;
    U32 spare_column_ = first_column + static_cast<U32>(std::popcount(counters_));
    std::array<U32, counter_count> columns_{};
    bool has_pools_ = exchange().allocator_count != 0;
    bool has_code_sites_ = (counters_ & counters_of_every_entry) != 0;
    U32 thread_ = 0;
    Subjects subjects_;
    CallStacks stacks_;
    Findings* findings_ = create<Findings>(subjects_, stacks_, spare_column_ + 1);
    /// By level and Request::Class.
    std::array<std::array<std::array<U8, 3>, Request::Class::count>, all_levels.size()> miss_columns_{};
    List<U32> others_;
    std::array<U32, max_trace_entries + 1> calls_and_returns_{};
    std::array<U64*, max_trace_entries> cells_at_{};
    std::array<U64, first_column + counter_count + 1> spare_row_{};
};

}  // namespace

Analysis* start_attribution() { return is_recording() ? create<Attribution>() : nullptr; }

}  // namespace countersign::sim
