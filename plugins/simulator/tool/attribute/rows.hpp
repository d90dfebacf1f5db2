#pragma once

#include "profile.hpp"

namespace countersign::sim {

/// One row of counts for each site, object and path that has any, apart for each thread and set of regions.
///
/// A large program has millions, most with a count or two. Past `most_exact_rows`, paths are sampled: a site pools its
/// counts, so many at a time, and they all get the path of one of them by lot. The pools grow with the rows, which
/// bounds those. All but the path stays exact.
class Rows {
public:
    static constexpr U64 most_exact_rows = 1 << 18;

    Rows(LiveProfile& profile, CallTree& tree, CallStacks& stacks) : profile_{profile}, tree_{tree}, stacks_{stacks} {}

    /// For the rows that follow. `thread` is 0 unless threads are kept apart.
    void set_context(U32 thread, U32 regions) {
        context_ = {.regions = regions, .thread = thread};
        context_hash_ = (U64{thread} << 32 | regions) * 0x2545f4914f6cdd1dU;
    }

    /// On the path that the stacks have now.
    LiveProfile::Row row_of(U32 site, ObjectId object, U64 address) {
        if (!is_exact_) return pooled_row(site, object, address);
        const U64 hash = hash_of(site, object, stacks_.path(tree_, true));
        Recent& recent = recent_[hash >> recent_shift];
        if (recent.hash != hash) [[unlikely]]
            return find_or_add(hash, site, object, address);
        return recent.row;
    }

    /// The counts for all rows so far will be added before the next is looked up. Returns how many of this batch's
    /// lookups went to a pool.
    U64 end_batch() {
        constexpr U64 smallest_pool = 32;
        constexpr U64 rows_per_doubling = 1 << 16;
        if (!is_exact_) pool_size_ = smallest_pool << std::min<U64>((size() - most_exact_rows) / rows_per_doubling, 40);
        ++batch_;
        return std::exchange(pooled_, 0);
    }

private:
    static constexpr unsigned recent_shift = 64 - 12;
    struct Recent {
        U64 hash;
        LiveProfile::Row row;
    };
    struct Pooled {
        LiveProfile::Row row;
        U64 lookups;
        Path path;
        U32 last_batch;
    };

    /// It stands for the key. Two of a million keys share one in one run of ten million.
    [[nodiscard]] U64 hash_of(U32 site, ObjectId object, Path path) const {
        return mixed((context_hash_ + path) * 0xd6e8feb86659fd93U, U64{site} << 32 | object);
    }

    [[gnu::noinline]] LiveProfile::Row find_or_add(U64 hash, U32 site, ObjectId object, U64 address) {
        if (const LiveProfile::Row* known = rows_.find(hash))
            return (recent_[hash >> recent_shift] = {hash, *known}).row;
        const LiveProfile::Row row = rows_[hash] = add(site, object, address);
        is_exact_ = size() < most_exact_rows;
        return row;
    }

    LiveProfile::Row add(U32 site, ObjectId object, U64 address) {
        context_.path = stacks_.path(tree_, true);
        ++count_;
        return profile_.add_row(site, object, address, context_);
    }

    LiveProfile::Row pooled_row(U32 site, ObjectId object, U64 address) {
        Pooled& pool = pools_[hash_of(site, object, 0)];
        ++pooled_;
        if (pool.lookups == 0 || (pool.lookups >= pool_size_ && pool.last_batch != batch_))
            begin_anew(pool, site, object, address);
        pool.last_batch = batch_;
        // So each of the lookups so far is as likely to have given the path.
        random_ = mixed(random_, 1);
        if (__uint128_t{random_} * ++pool.lookups >> 64 == 0)
            profile_.set_path(pool.row, pool.path = stacks_.path(tree_, true));
        return pool.row;
    }

    [[gnu::noinline]] void begin_anew(Pooled& pool, U32 site, ObjectId object, U64 address) {
        if (std::exchange(pool.lookups, 0) != 0) {
            LiveProfile::Row& of_path = rows_[hash_of(site, object, pool.path)];
            if (of_path.cells != nullptr) return profile_.move_counts(pool.row, of_path);
            of_path = pool.row;
        }
        pool.row = add(site, object, address);
    }

    [[nodiscard]] U64 size() const { return std::max<U64>(count_, tree_.size()); }

    LiveProfile& profile_;
    CallTree& tree_;
    CallStacks& stacks_;
    LiveProfile::Context context_{};
    U64 context_hash_ = 0;
    bool is_exact_ = true;
    U64 count_ = 0;
    U32 batch_ = 0;
    U64 pool_size_ = ~U64{0};
    U64 pooled_ = 0;
    U64 random_ = 0;
    HashMap<LiveProfile::Row> rows_;
    HashMap<Pooled> pools_;
    Array<Recent> recent_{U64{1} << (64 - recent_shift)};
};

}  // namespace countersign::sim
