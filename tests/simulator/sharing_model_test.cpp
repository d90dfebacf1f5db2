#include "model/threads/sharing.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

namespace countersign::sim {
namespace {

constexpr U64 some_line = 1 << 20;

/// Threads whose caches hold every line.
class SharingModel : public ::testing::Test {
protected:
    Sharing::Totals run(U32 thread, Moment start, const std::vector<Entry>& entries) {
        Sharer& sharer = threads.try_emplace(thread, Sharer{.number = thread, .place = thread - 1}).first->second;
        sharing->run(sharer, {entries.data(), nullptr, static_cast<U32>(entries.size()), thread, start}, no_misses);
        return sharing->totals();
    }

    /// 4,000 steps, of which one in `spacing` is this access.
    static std::vector<Entry> loop(Kind kind, U64 address, std::size_t spacing) {
        std::vector<Entry> entries(4000, entry::fetch_of(0));
        for (std::size_t step = 0; step < entries.size(); step += spacing)
            entries[step] = entry::tag(kind, 8) | address;
        return entries;
    }

    /// The second thread's misses in its tenth turn. It runs `delay` after the first, and then both wait as long.
    Sharing::Totals in_steady_state(const std::vector<Entry>& first, const std::vector<Entry>& second,
                                    Moment delay = 0) {
        sharing = std::make_unique<Sharing>(Shape{64, 8, 64});
        threads.clear();
        Sharing::Totals totals{};
        for (Moment turn = 0; turn < 10; ++turn) {
            run(1, turn * (4000 + 2 * delay), first);
            totals = run(2, turn * (4000 + 2 * delay) + delay, second);
        }
        return totals;
    }

    std::unique_ptr<Sharing> sharing = std::make_unique<Sharing>(Shape{64, 8, 64});
    std::map<U32, Sharer> threads;
    Requests no_misses;
};

TEST_F(SharingModel, MissesAsOftenAsTheRarerOfItsUsesAndTheOthersWrites) {
    for (const auto [writes_apart, reads_apart] : {std::array{4U, 4U}, {40U, 4U}, {4U, 40U}}) {
        const Sharing::Totals totals =
            in_steady_state(loop(Kind::store, some_line, writes_apart), loop(Kind::load, some_line + 8, reads_apart));
        EXPECT_NEAR(totals.loads, 4000. / std::max(writes_apart, reads_apart), 2);
        EXPECT_EQ(totals.false_ones, totals.loads);
    }
}

TEST_F(SharingModel, KnowsTheSameBytesFromOthersAndAnotherLine) {
    const std::vector<Entry> counting = loop(Kind::modify, some_line, 4);
    const Sharing::Totals same = in_steady_state(counting, counting);
    EXPECT_NEAR(same.loads, 1000, 2);
    EXPECT_EQ(same.false_ones, 0U);
    EXPECT_EQ(in_steady_state(counting, loop(Kind::modify, some_line + 64, 4)).loads, 0U);
    const Sharing::Totals beside_reader = in_steady_state(loop(Kind::load, some_line, 8), counting);
    EXPECT_EQ(beside_reader.loads, 0U);
    EXPECT_NEAR(beside_reader.waits, 500, 2);
}

TEST_F(SharingModel, CountsOnlyWhereTheTurnsOverlap) {
    const std::vector<Entry> first = loop(Kind::store, some_line, 4);
    const std::vector<Entry> second = loop(Kind::store, some_line + 8, 4);
    EXPECT_NEAR(in_steady_state(first, second, 3000).stores, 250, 2);
    EXPECT_EQ(in_steady_state(first, second, 4000).stores, 1U);
}

TEST_F(SharingModel, PutsAThreadAfterASignalThatItHasRead) {
    const Entry flag = some_line + 4096;
    std::vector<Entry> first = loop(Kind::store, some_line, 4);
    std::vector<Entry> second = loop(Kind::store, some_line + 8, 4);
    first.back() = entry::tag(Kind::store) | flag;
    second.front() = entry::tag(Kind::load) | flag;
    const Sharing::Totals totals = in_steady_state(first, second);
    EXPECT_EQ(totals.loads + totals.stores, 2U);
}

// Turns that do not overlap leave only the misses of a plain protocol, whatever is watched or settled meanwhile.
TEST_F(SharingModel, EqualsTheObviousProtocolOnRandomTurnsOneAfterAnother) {
    std::mt19937_64 random{1};
    std::map<U64, std::set<U32>> stale;
    for (Moment turn = 0; turn < 600; ++turn) {
        const auto thread = static_cast<U32>(1 + random() % 6);
        std::vector<Entry> entries(random() % 300);
        U32 expected = 0;
        for (Entry& step : entries) {
            const U64 address = some_line + random() % 3 * (U64{1} << 17) + random() % 1024;
            const Kind kind = random() % 16 == 0 ? Kind::store : random() % 4 == 0 ? Kind::fetch : Kind::load;
            step = entry::tag(kind, random() % 8 == 0 ? 32 : 1) | address;
            std::size_t stale_lines = 0;
            for (U64 line = address / 64; line <= entry::last_address_of(step) / 64 && is_data(kind); ++line) {
                stale_lines += stale[line].erase(thread);
                for (U32 other = 1; other <= 6 && writes(kind); ++other)
                    if (other != thread) stale[line].insert(other);
            }
            expected += stale_lines != 0 ? 1 : 0;
        }
        const Sharing::Totals totals = run(thread, turn * 1000, entries);
        ASSERT_EQ(totals.loads + totals.stores, expected) << "in turn " << turn;
    }
}

}  // namespace
}  // namespace countersign::sim
