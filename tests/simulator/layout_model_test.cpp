#include "model/layout/access_sampler.hpp"
#include "model/layout/line_follower.hpp"
#include "model/layout/reuse_distances.hpp"

#include <gtest/gtest.h>

#include <bitset>
#include <map>
#include <random>

namespace countersign::sim {
namespace {

constexpr unsigned line_shift = 6;

TEST(ReuseClasses, AreTheSmallestThatHoldADistance) {
    for (U32 number = 0; number + 1 < reuse_class::first_use; ++number) {
        EXPECT_EQ(reuse_class::holding(reuse_class::bytes_of(number)), number);
        EXPECT_EQ(reuse_class::holding(reuse_class::bytes_of(number) + 1), number + 1);
    }
    EXPECT_EQ(reuse_class::holding(0), 0U);
    EXPECT_EQ(reuse_class::holding(~U64{0}), reuse_class::first_use - 1);
}

TEST(ReuseDistances, AreThoseOfAStackOfAllLines) {
    for (unsigned seed = 0; seed < 5; ++seed) {
        std::mt19937_64 random{seed};
        ReuseDistances distances{line_shift, false};
        std::vector<U64> stack;
        for (int use = 0; use < 40'000; ++use) {
            const U64 line = random() % 3 << 30 | random() % (1 + random() % 2000);
            const auto place = std::ranges::find(stack, line);
            const U32 expected = place == stack.end()
                                     ? reuse_class::first_use
                                     : reuse_class::holding(static_cast<U64>(stack.end() - place) << line_shift);
            if (place != stack.end()) stack.erase(place);
            stack.push_back(line);
            distances.make_room(1);
            ASSERT_EQ(distances.take(line << line_shift | random() % 64), expected) << seed << ' ' << use;
        }
    }
}

TEST(ReuseDistances, OfSampledLinesStillGiveAnArraysSize) {
    constexpr U64 lines = 900'000;
    for (const U64 stride : {1U, 2U, 7U, 64U, 1024U}) {
        ReuseDistances distances{line_shift, true};
        std::map<U32, double> uses;
        for (U64 use = 0; use < 3 * lines; ++use) {
            const U64 address = use % lines * stride << line_shift;
            distances.make_room(1);
            if (distances.keeps(address)) uses[distances.take(address)] += distances.weight();
        }
        EXPECT_EQ(distances.weight(), 32U);
        EXPECT_NEAR(uses[reuse_class::first_use] / lines, 1, 0.02) << stride;
        EXPECT_NEAR(uses[reuse_class::holding(lines << line_shift)] / lines, 2, 0.04) << stride;
    }
}

/// Runs entries through a follower, and beside it through a direct-mapped cache that keeps each line's used bytes.
class FollowedCache {
public:
    explicit FollowedCache(bool may_sample) : follower_{Shape{lines, 1, 1U << line_shift}, may_sample} {}

    void run(const std::vector<Entry>& entries) {
        misses_.size = 0;
        for (U32 position = 0; const Entry step : entries) {
            for (U64 byte = entry::address_of(step); byte <= entry::last_address_of(step); ++byte) {
                auto& [line, used] = cache_[(byte >> line_shift) % lines];
                if (std::exchange(line, byte >> line_shift) != byte >> line_shift) {
                    misses_.push(Request::of(step, byte, position));
                    ++exact.fetched;
                    used.reset();
                }
                exact.used_bytes += used[byte % 64] ? 0 : 1;
                used.set(byte % 64);
            }
            ++position;
        }
        follower_.take({entries.data(), nullptr, static_cast<U32>(entries.size())}, misses_,
                       [&](U32 /*position*/) -> LineCounts& { return followed_; });
    }

    LineCounts followed() {
        follower_.settle_all();
        return followed_;
    }

    LineCounts exact{};

private:
    static constexpr U32 lines = 64;
    LineFollower follower_;
    std::array<std::pair<U64, std::bitset<64>>, lines> cache_{};
    Requests misses_;
    LineCounts followed_{};
};

void run_random_accesses(FollowedCache& cache, unsigned seed, int traces) {
    std::mt19937_64 random{seed};
    std::vector<Entry> entries(1000);
    for (int trace = 0; trace < traces; ++trace) {
        for (Entry& step : entries)
            step = entry::tag(random() % 2 == 0 ? Kind::load : Kind::store, 1U << random() % 6) |
                   (4096 + random() % (1 + random() % 40'000));
        cache.run(entries);
    }
}

TEST(LineFollower, FindsTheBytesThatACacheWouldSeeUsed) {
    for (unsigned seed = 0; seed < 10; ++seed) {
        FollowedCache cache{false};
        run_random_accesses(cache, seed, 20);
        const LineCounts counts = cache.followed();
        EXPECT_EQ(counts.fetched, cache.exact.fetched);
        EXPECT_EQ(counts.followed, cache.exact.fetched);
        EXPECT_EQ(counts.used_bytes, cache.exact.used_bytes);
    }
}

TEST(LineFollower, EstimatesALongRunFromAPartOfIt) {
    FollowedCache cache{true};
    run_random_accesses(cache, 1, 1500);
    const LineCounts counts = cache.followed();
    const auto per_line = [](U64 bytes, U64 lines) { return static_cast<double>(bytes) / static_cast<double>(lines); };
    EXPECT_EQ(counts.fetched, cache.exact.fetched);
    EXPECT_NE(counts.used_bytes, cache.exact.used_bytes);
    EXPECT_NEAR(per_line(counts.used_bytes, counts.followed) / per_line(cache.exact.used_bytes, cache.exact.fetched), 1,
                0.01);
}

/// What the samples of so many random traces add up to for each site, over what it really did.
std::vector<double> sampled_over_real(unsigned seed, int traces) {
    constexpr U32 sites = 12;
    std::mt19937_64 random{seed};
    const auto sampler = std::make_unique<AccessSampler>(true);
    std::array<double, sites> real{};
    std::array<double, sites> sampled{};
    std::vector<Entry> entries(max_trace_entries);
    std::vector<U64> site_of(entries.size());
    for (int trace = 0; trace < traces; ++trace) {
        for (std::size_t i = 0; i < entries.size(); ++i) {
            const U64 bits = random();
            site_of[i] = (bits >> 32) % (1 + bits % sites);
            entries[i] = entry::tag(bits >> 62 == 0 ? Kind::fetch : Kind::load);
            real.at(site_of[i]) += bits >> 62 == 0 ? 0 : 1;
        }
        for (const auto [position, weight] : sampler->take({entries.data(), site_of.data(), max_trace_entries}))
            sampled.at(site_of[position]) += weight;
    }
    std::vector<double> ratios(sites);
    for (U32 site = 0; site < sites; ++site)
        ratios[site] = (sampled.at(site) - static_cast<double>(sampler->unspent(site))) / real.at(site);
    return ratios;
}

TEST(AccessSampler, CountsEachSitesAccessesExactlyAtFirst) {
    for (unsigned seed = 0; seed < 10; ++seed)
        for (const double ratio : sampled_over_real(seed, 50)) EXPECT_EQ(ratio, 1);
}

TEST(AccessSampler, EstimatesThoseOfALongRun) {
    for (const double ratio : sampled_over_real(1, 10'000)) EXPECT_NEAR(ratio, 1, 0.01);
}

}  // namespace
}  // namespace countersign::sim
