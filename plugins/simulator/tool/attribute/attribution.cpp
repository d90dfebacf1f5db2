// The analysis behind `record`: counts by instruction and data object.

#include "allocations.hpp"
#include "tool/pipeline/sites.hpp"

namespace countersign::sim {
namespace {

constexpr CounterMask counters_of_every_entry =
    bit_of(instructions_counter) | bit_of(branches_counter) | bit_of(loads_counter) | bit_of(stores_counter);

/// Finds the step between most of an instruction's L1d misses, if there is one, by majority vote.
struct StrideVote {
    U64 address;
    U64 stride;
    U64 lead;
    U64 votes;

    void add(U64 next_address) {
        const U64 step = next_address - std::exchange(address, next_address);
        ++votes;
        stride ^= (stride ^ step) & -U64{lead == 0};
        lead += 2 * U64{step == stride} - 1;
    }
    [[nodiscard]] U64 winner() const { return lead > 1 && 4 * lead >= votes ? stride : 0; }
};

/// One row of counts for each pair of a site and an object that has any.
class Rows {
public:
    static constexpr U32 spare_row = 0;

    explicit Rows(CounterMask counters) : width_{static_cast<U32>(std::popcount(counters)) + 2} {
        // A spare column takes the counters that are not wanted, which saves a branch.
        for (Counter counter = 0; counter < counter_count; ++counter)
            columns_[counter] = (counters & bit_of(counter)) != 0
                                    ? static_cast<U32>(std::popcount(counters & (bit_of(counter) - 1)))
                                    : spare_column();
    }

    /// Only for a site that has a row.
    [[nodiscard]] StrideVote& strides_of(U32 site) const { return strides_[site]; }

    U32 row_of(U32 site, ObjectId object, U64 address) {
        const U64 key = U64{site} << 32 | object;
        Recent& recent = recent_[(site + object * 331) % recent_count];
        if (recent.key_plus_one != key + 1) [[unlikely]]
            recent = {key + 1, find_or_add(key, address)};
        return recent.row;
    }

    [[nodiscard]] U32 column_of(Counter counter) const { return columns_[counter]; }
    [[nodiscard]] U32 spare_column() const { return width_ - 2; }
    [[nodiscard]] U64* cells_of(U32 row) const { return &cells_[U64{row} * width_]; }

    /// Calls `visit(site, object, first_address, counts)`.
    template <class Visit>
    void for_each(Visit visit) const {
        rows_.for_each([&](U64 key, U32 row) {
            const std::span<const U64> counts{cells_of(row), spare_column()};
            if (std::any_of(counts.begin(), counts.end(), [](U64 count) { return count != 0; }))
                visit(static_cast<U32>(key >> 32), static_cast<ObjectId>(key), cells_of(row)[address_column()], counts);
        });
    }

private:
    static constexpr U32 recent_count = 4096;
    struct Recent {
        U64 key_plus_one;
        U32 row;
    };

    [[nodiscard]] U32 address_column() const { return width_ - 1; }

    [[gnu::noinline]] U32 find_or_add(U64 key, U64 address) {
        U32& row = rows_[key];
        if (row == 0) {
            row = ++count_;
            strides_.reserve((key >> 32) + 1);
            cells_.reserve((U64{count_} + 1) * width_);
            cells_of(row)[address_column()] = address;
        }
        return row;
    }

    U32 width_;
    std::array<U32, counter_count> columns_{};
    HashMap<U32> rows_;
    Array<Recent> recent_{recent_count};
    Array<StrideVote> strides_;
    Array<U64> cells_{width_};
    U32 count_ = 0;
};

class ProfileWriter {
public:
    explicit ProfileWriter(const ObjectMap& objects) : objects_{objects} {
        for (const char* path : module_paths()) {
            const SizeT length = VG_(strlen)(path);
            const std::size_t count = length / sizeof(U64) + 1;
            begin(ProfileRecord::module, count);
            for (std::size_t i = 0; i < count; ++i) words_.push(0);
            VG_(memcpy)(words_.end() - count, path, length);
        }
    }

    void add_row(U32 site, U64 stride, ObjectId object, U64 first_address, std::span<const U64> counts) {
        const U64 number_plus_one = object == unknown_object ? 0 : declare(object, first_address);
        begin(ProfileRecord::row, 3 + counts.size());
        words_.push(place_of_site(site));
        words_.push(number_plus_one);
        words_.push(stride);
        for (const U64 count : counts) words_.push(count);
    }

    /// A file that could not be written whole lacks its last record, which tells the plugin.
    void save() {
        begin(ProfileRecord::end, 0);
        std::array<char, 64> name{};
        VG_(sprintf)(name.data(), "%s%llu", profile_file_prefix, ULong{add_shared(exchange().profiles, 1)});
        const int file = open_in_run_folder(name.data(), O_WRONLY | O_CREAT | O_EXCL);
        if (file < 0) return;
        for (std::span rest = std::as_bytes(std::span{words_.begin(), words_.size()}); !rest.empty();) {
            const long written = system_call(SYS_write, file, rest.data(), rest.size());
            if (written <= 0) break;
            rest = rest.subspan(static_cast<std::size_t>(written));
        }
        system_call(SYS_close, file);
    }

private:
    void begin(ProfileRecord kind, std::size_t words) {
        words_.push(static_cast<U64>(kind));
        words_.push(words);
    }

    U64 declare(ObjectId object, U64 first_address) {
        // Within one page, an instruction nearly always keeps to one variable.
        const bool unnamed = (object & global_bit) != 0 && (object & unnamed_bit) != 0;
        const U64 offset = unnamed ? first_address % (U64{1} << page_shift) : 0;
        U64& number_plus_one = declared_[offset << 32 | object];
        if (number_plus_one != 0) return number_plus_one;
        if ((object & heap_bit) != 0) {
            begin(ProfileRecord::heap, call_stack_of(object).size());
            for (const Place place : call_stack_of(object)) words_.push(place);
        } else if ((object & global_bit) != 0) {
            begin(ProfileRecord::global, 1);
            words_.push(objects_.place_of_global(object) + offset);
        } else {
            begin(ProfileRecord::stack, 0);
        }
        return number_plus_one = ++object_count_;
    }

    const ObjectMap& objects_;
    List<U64> words_;
    HashMap<U64> declared_;
    U64 object_count_ = 0;
};

class Attribution final : public Analysis {
public:
    Attribution() {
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

    [[nodiscard]] Sites needed_sites() const override { return has_code_sites_ ? Sites::of_all : Sites::of_data; }

    void take(Trace trace, const Hierarchy& model, std::span<const ObjectChange> changes) override {
        find_rows(trace, model, changes);
        const Rows& rows = *rows_;
        for (const Level level : all_levels) {
            const auto& columns_by_class = miss_columns_[static_cast<unsigned>(level)];
            model.for_each_miss(level, [&](const Request& miss, U32 amount) {
                U64* const cells = rows.cells_of(row_at_[miss.position]);
                const auto [first, second, third] = columns_by_class[miss.what.bits];
                cells[first] += amount;
                cells[second] += amount;
                cells[third] += amount;
            });
        }
        for (const Request& miss : model.dtlb_load_misses())
            ++rows.cells_of(row_at_[miss.position])[rows.column_of(dtlb_load_misses_counter)];
        if ((counters_ & counters_of_every_entry) == 0) return;
        for (U32 position = 0; position < trace.size; ++position) {
            U64* const cells = rows.cells_of(row_at_[position]);
            tally(trace.entries[position],
                  [&](Counter counter, U64 amount) { cells[rows.column_of(counter)] += amount; });
        }
    }

    void save() override {
        ProfileWriter writer{objects_};
        rows_->for_each(
            [&](U32 site, const auto&... rest) { writer.add_row(site, rows_->strides_of(site).winner(), rest...); });
        writer.save();
    }

    void forget() override { destroy(std::exchange(rows_, create<Rows>(counters_))); }

private:
    /// Finds the row of each position that will be counted, with the objects as they were at that point.
    void find_rows(Trace trace, const Hierarchy& model, std::span<const ObjectChange> changes) {
        auto change = changes.begin();
        Rows& rows = *rows_;
        const auto find_row = [&](U32 position) __attribute__((always_inline)) {
            for (; change != changes.end() && change->position <= position; ++change) objects_.apply(*change);
            const Entry step = trace.entries[position];
            const U64 address = entry::address_of(step);
            const ObjectId object = is_data(entry::kind_of(step)) ? objects_.object_at(address) : unknown_object;
            const auto site = static_cast<U32>(trace.sites[position]);
            row_at_[position] = rows.row_of(site, object, address);
            return site;
        };
        const bool wants_every_entry = (counters_ & counters_of_every_entry) != 0;
        const Request* walk = model.dtlb_load_misses().begin();
        U32 position = 0;
        const auto find_others_before = [&](U32 end) __attribute__((noinline)) {
            for (; wants_every_entry && position < end; ++position) find_row(position);
            for (; !wants_every_entry && walk != model.dtlb_load_misses().end() && walk->position < end; ++walk)
                find_row(walk->position);
        };
        const bool has_others = wants_every_entry || model.dtlb_load_misses().size != 0;
        for (const Request& miss : model.misses(Level::l1)) {
            if (has_others) find_others_before(miss.position + 1);
            if (!miss.what.is_data() && !has_code_sites_) {
                row_at_[miss.position] = Rows::spare_row;
                continue;
            }
            const U32 site = find_row(miss.position);
            if (miss.what.is_data()) rows.strides_of(site).add(miss.address);
        }
        find_others_before(trace.size);
        for (; change != changes.end(); ++change) objects_.apply(*change);
    }

    CounterMask counters_ = exchange().attributed;
    bool has_code_sites_ = (counters_ & counters_of_every_entry) != 0;
    ObjectMap objects_;
    Rows* rows_ = create<Rows>(counters_);
    /// By level and Request::Class.
    std::array<std::array<std::array<U8, 3>, Request::Class::count>, all_levels.size()> miss_columns_{};
    std::array<U32, max_trace_entries> row_at_{};
};

}  // namespace

Analysis* start_attribution() { return exchange().attributed != 0 ? create<Attribution>() : nullptr; }

}  // namespace countersign::sim
