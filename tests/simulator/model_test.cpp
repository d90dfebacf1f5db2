#include "model/hierarchy.hpp"
#include "reference_model.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <memory>
#include <random>

namespace countersign::sim {

void* map_zeroed(std::size_t bytes) {
    return ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}
void unmap(void* memory, std::size_t bytes) { ::munmap(memory, bytes); }

namespace {

class RandomProgram {
public:
    explicit RandomProgram(unsigned seed) : random_{seed} {}

    U64 below(U64 limit) { return random_() % limit; }
    template <class T>
    T one_of(std::initializer_list<T> choices) {
        return choices.begin()[below(choices.size())];
    }

    /// Most have first levels of the usual shapes, which take the fast path.
    ModelConfig config() {
        const bool usual = below(4) != 0;
        const U32 line_bytes = one_of({64U, 64U, 128U});
        const auto any_line = [&] { return one_of({16U, 32U, 64U, 64U, 256U}); };
        const auto first_level = [&] {
            return usual ? Shape{one_of({2U, 4U, 16U, 64U}), 1 + static_cast<U32>(below(16)), line_bytes}
                         : Shape{one_of({1U, 3U, 8U, 12U}), 1 + static_cast<U32>(below(20)), any_line()};
        };
        const auto lower_level = [&] {
            return Shape{one_of({1U, 7U, 32U, 512U, 1024U, 3328U}), 1 + static_cast<U32>(below(34)), any_line()};
        };
        return {.l1i = first_level(),
                .l1d = first_level(),
                .l2 = lower_level(),
                .llc = lower_level(),
                .dtlb = {one_of({1U, 16U}), 4, 4096},
                .address_bits = one_of({47U, 48U}),
                .scatter_pages = below(2) == 0,
                .use_vectors = below(8) != 0 && host_has_vectors(),
                .find_causes = true,
                .model_dtlb = true};
    }

    /// A few hundred lines, many of them in the same sets of the larger caches.
    void choose_lines(U64 high_bit = 0) {
        const U64 stride = one_of<U64>({4096, 1 << 19, 3328 * 64, 1U << 26});
        lines_.resize(one_of({20, 100, 400}));
        for (U64& line : lines_) line = one_of<U64>({0, 0x1f00000000}) + below(48) * stride + below(6) * 64;
        // The most used lines get twins that differ in that bit alone.
        for (std::size_t i = 0; i < 8 && high_bit != 0; i += 2) lines_[i] = lines_[i + 1] | high_bit;
    }

    Entry step() {
        const U64 address = lines_[below(1 + below(lines_.size()))] + below(64);
        const Entry rest = address | entry::instructions.holding(below(32)) |
                           entry::branch.holding(one_of({Branch::none, Branch::any, Branch::call, Branch::ret}));
        const U64 kind = below(100);
        if (kind < 30) return entry::tag(Kind::fetch) | rest;
        if (kind < 32) return entry::tag(Kind::flush) | rest;
        // The fast path does not let a prefetch of a wild address into L1.
        if (kind < 36 && address >> 40 == 0) return entry::tag(one_of({Kind::prefetch, Kind::prefetch_to_l2})) | rest;
        return entry::tag(one_of({Kind::load, Kind::load, Kind::store, Kind::modify}), one_of({1U, 8U, 8U, 32U, 64U})) |
               rest;
    }

private:
    std::mt19937_64 random_;
    std::vector<U64> lines_;
};

void expect_same_counts(unsigned seed, U64 steps) {
    RandomProgram program{seed};
    const ModelConfig config = program.config();
    const auto hierarchy = std::make_unique<Hierarchy>(config);
    const auto thread = std::make_unique<PrivateCaches>(config);
    FirstLevelResult first;
    ReferenceModel reference{config};
    program.choose_lines();
    for (U64 done = 0; done < steps;) {
        if (program.below(8) == 0) program.choose_lines(seed % 3 == 0 ? U64{1} << (config.address_bits - 1) : 0);
        std::vector<Entry> entries(program.one_of<U64>({program.below(20), program.below(500), max_trace_entries}));
        entries.resize(std::min(entries.size(), steps - done));
        for (Entry& step : entries) reference.take(step = program.step());
        const Trace trace{entries.data(), nullptr, static_cast<U32>(entries.size())};
        thread->l1.run(trace, first);
        ASSERT_EQ(hierarchy->run(*thread, trace, first), std::exchange(reference.counts, {}))
            << "seed " << seed << ", after " << done << " steps";
        done += entries.size();
    }
}

TEST(CacheModel, EqualsTheObviousOneOnRandomTracesAndGeometries) {
    for (unsigned seed = 0; seed < 100 && !HasFailure(); ++seed) expect_same_counts(seed, 5000);
}

// The first level's clock wraps, and the queues that find causes are compacted.
TEST(CacheModel, StaysEqualToItOnLongTraces) {
    for (const unsigned seed : {101, 102, 103}) expect_same_counts(seed, 140000);
}

TEST(CacheModel, MissesBothLinesOfAWideAccessAtTheTopOfA48BitSpace) {
    constexpr U64 high = 0xffff'ffff'f000;
    constexpr U64 twin = 0x7fff'ffff'f000;
    const std::array entries{entry::tag(Kind::load, 64) | entry::branch.holding(Branch::call) | (high + 1),
                             entry::tag(Kind::store) | entry::branch.holding(Branch::ret) | (high + 64),
                             entry::tag(Kind::load) | twin};
    const Trace trace{entries.data(), nullptr, entries.size()};
    const ModelConfig config{{64, 8, 64}, {64, 8, 64}, {512, 8, 64}, {8192, 16, 64}, {}, 48, true, host_has_vectors()};
    const auto thread = std::make_unique<PrivateCaches>(config);
    FirstLevelResult first;
    thread->l1.run(trace, first);
    const Counts counts = std::make_unique<Hierarchy>(config)->run(*thread, trace, first);

    EXPECT_EQ(counts[branches_counter], 2U);
    for (const Level level : all_levels) {
        EXPECT_EQ(counts[miss_counter(level, MissCount::load)], 2U);
        EXPECT_EQ(counts[miss_counter(level, MissCount::store)], 0U);
    }
}

TEST(CacheModel, ScattersPagesEvenlyAndKeepsOffsets) {
    std::array<int, 64> pages_by_colour{};
    for (U64 i = 0; i < 6400; ++i) {
        const U64 placed = LineMap{.line_shift = 0, .scatter_pages = true}.line_of(i << 21 | 0x123);
        ASSERT_EQ(placed % 4096, 0x123U);
        ++pages_by_colour[placed / 4096 % 64];
    }
    for (const int pages : pages_by_colour) EXPECT_NEAR(pages, 100, 40);
}

TEST(StrideFinder, ForeseesShortStridesButNeitherLongOnesNorAChase) {
    const auto share_foreseen = [](const auto& address_at) {
        StrideFinder finder{{64, 8, 64}};
        double foreseen = 0;
        for (U64 i = 0; i < 1000; ++i) foreseen += finder.foreseen(1, (1U << 30) + address_at(i)) ? 1 : 0;
        return foreseen / 1000;
    };
    RandomProgram program{1};
    EXPECT_GT(share_foreseen([](U64 i) { return i * 64; }), 0.97);
    EXPECT_GT(share_foreseen([](U64 i) { return -i * 200; }), 0.9);
    EXPECT_EQ(share_foreseen([](U64 i) { return i * 8192; }), 0);
    EXPECT_LT(share_foreseen([&](U64 /*i*/) { return program.below(1U << 22); }), 0.02);
}

}  // namespace
}  // namespace countersign::sim
