#include "timing/second_level.hpp"
#include "common/samples.hpp"
#include "support/lists.hpp"
#include "timing/page_colours.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

namespace countersign::experiments {
namespace {

/// Counts the pages of one colour that fit. A chase round more lines than a set has ways must miss on every lap,
/// whatever the replacement policy, which no single eviction can promise.
class WayCounter {
public:
    WayCounter(AccessTimer& timer, Random& random, const FirstLevel& first_level, const std::vector<PageList>& groups)
        : timer_{timer},
          random_{random},
          first_level_{first_level},
          clearing_pages_{first_level.clearing_pages(timer.page_bytes())},
          groups_{groups} {}

    struct Count {
        std::size_t ways = 0;
        /// Nothing suggests that another thread was holding a way.
        bool undisturbed = false;
    };

    /// Nothing unless the time is flat up to some number of pages and jumps with the next.
    std::optional<Count> count(std::size_t colour, std::size_t first_guess) {
        members_ = groups_[colour];
        std::ranges::shuffle(members_, random_);
        choose_fillers(colour);
        for (std::size_t ways = first_guess; ways + 2 <= members_.size(); ++ways) {
            const Times times = time_around(ways);
            if (!times.overflows()) continue;
            if (times.sharp()) return Count{.ways = ways, .undisturbed = times.core_was_ours && !times.steepens()};
            if (!times.steepens()) break;
        }
        return std::nullopt;
    }

private:
    /// The fastest chases with half as many pages of the colour as guessed, as many, one more and two more.
    struct Times {
        double half = std::numeric_limits<double>::infinity();
        double full = half;
        double over = half;
        double beyond = half;
        /// During one of the timings of `over`.
        bool core_was_ours = false;

        [[nodiscard]] bool overflows() const { return over > 1.08 * half; }
        [[nodiscard]] bool sharp() const { return over - full > 4 * (full - half); }
        /// A few lines of another thread slow a set that is merely full a little; the real jump then comes next.
        [[nodiscard]] bool steepens() const { return beyond - over > 2 * (over - full); }
    };

    Times time_around(std::size_t ways) {
        // The same number of pages in every chase keeps the TLB's and the first level's part the same.
        const std::size_t total = std::min(fillers_.size(), std::max(ways + 2, clearing_pages_));
        const Offsets half = chase_with(ways / 2, total);
        const Offsets full = chase_with(ways, total);
        const Offsets over = chase_with(ways + 1, total);
        Times times;
        constexpr int quick_rounds = 2;
        for (int round = 0; round < 12 && (round < quick_rounds || times.overflows()); ++round) {
            times.half = std::min(times.half, timer_.chase_ns(half));
            times.full = std::min(times.full, timer_.chase_ns(full));
            const bool ours = round >= quick_rounds && !times.core_was_ours && core_is_ours(timer_, first_level_);
            times.over = std::min(times.over, timer_.chase_ns(over));
            if (ours) times.core_was_ours = core_is_ours(timer_, first_level_);
        }
        if (times.overflows())
            times.beyond = fastest_of(4, [&] { return timer_.chase_ns(chase_with(ways + 2, total)); });
        return times;
    }

    void choose_fillers(std::size_t colour) {
        fillers_.clear();
        const std::size_t wanted = std::max(members_.size(), clearing_pages_);
        for (std::size_t rank = 0; rank < wanted && fillers_.size() < wanted; ++rank)
            for (std::size_t other = 0; other < groups_.size(); ++other)
                if (other != colour && rank < groups_[other].size()) fillers_.push_back(groups_[other][rank]);
    }

    Offsets chase_with(std::size_t members, std::size_t total) {
        PageList pages{members_.begin(), members_.begin() + static_cast<std::ptrdiff_t>(members)};
        for (std::size_t filler = 0; pages.size() < total; ++filler) pages.push_back(fillers_[filler]);
        return lines_of(pages);
    }

    Offsets lines_of(const PageList& pages) {
        return shuffled_lines(pages, timer_.page_bytes(), first_level_.shape.line_bytes, random_);
    }

    AccessTimer& timer_;
    Random& random_;
    const FirstLevel& first_level_;
    std::size_t clearing_pages_;
    const std::vector<PageList>& groups_;
    PageList members_;
    PageList fillers_;
};

/// What each colour was seen to hold. Interference lowers many counts, and a stray page raises a few.
class Ballot {
public:
    explicit Ballot(std::size_t colours) : colours_{colours} {}

    void add(std::size_t colour, std::size_t count, bool undisturbed) {
        tallies_[count].colours.insert(colour);
        if (undisturbed) ++tallies_[count].undisturbed;
        const auto rank = [&](std::size_t of) { return std::pair{std::min(support(of), (colours_ / 4) + 1), of}; };
        if (rank(count) > rank(ways_)) ways_ = count;
    }

    /// The largest count that over a quarter of the colours gave, or else the commonest. 0 before the first vote.
    [[nodiscard]] std::size_t ways() const { return ways_; }
    [[nodiscard]] std::size_t support(std::size_t count) const {
        return tallies_.contains(count) ? tallies_.at(count).colours.size() : 0;
    }
    /// No more votes are needed from this colour.
    [[nodiscard]] bool settled(std::size_t colour) const {
        return certain() && tallies_.at(ways_).colours.contains(colour);
    }
    [[nodiscard]] bool certain() const {
        constexpr int undisturbed_votes_needed = 6;
        return 4 * support(ways_) >= 3 * colours_ && 16 * support(ways_ + 1) <= colours_ &&
               tallies_.at(ways_).undisturbed >= undisturbed_votes_needed;
    }

private:
    struct Tally {
        std::set<std::size_t> colours;
        int undisturbed = 0;
    };

    std::size_t colours_;
    std::size_t ways_ = 0;
    std::map<std::size_t, Tally> tallies_;
};

/// No group's pages are evicted by another group, as they would be if one colour had been found twice.
bool groups_are_distinct(EvictionTest& test, const std::vector<PageList>& groups) {
    for (const PageList& evictor : groups)
        for (const PageList& group : groups)
            if (&group != &evictor && test.evicts(evictor, group.front()) &&
                test.evicts(evictor, group[group.size() / 2]) && test.evicts(evictor, group.back()))
                return false;
    return true;
}

Ballot vote_on_ways(AccessTimer& timer, Random& random, const FirstLevel& first_level, const Colouring& colouring,
                    double deadline_seconds) {
    const std::size_t colours = colouring.groups.size();
    WayCounter counter{timer, random, first_level, colouring.groups};
    Ballot ballot{colours};
    // With a colouring that looks right, waiting for a quiet moment is cheaper than starting again.
    const int rounds = !colouring.complete ? 2 : std::has_single_bit(colours) ? 48 : 8;
    for (int round = 0; round < rounds && !(round > 1 && ballot.certain()); ++round) {
        for (std::size_t colour = 0; colour < colours; ++colour) {
            // The first votes are taken even after the deadline, or the colouring would be wasted.
            if ((round > 0 || colour >= 4) && timer.elapsed_seconds() >= deadline_seconds) return ballot;
            if (ballot.settled(colour)) continue;
            if (const auto count = counter.count(colour, std::max<std::size_t>(2, ballot.ways()) - 1))
                ballot.add(colour, count->ways, count->undisturbed);
        }
    }
    return ballot;
}

/// From the share of the pool that a typical group has.
std::size_t estimated_colours(const Colouring& colouring) {
    const std::vector<double> sizes =
        mapped(colouring.groups, [](const PageList& group) { return static_cast<double>(group.size()); });
    return std::size_t{1} << std::lround(std::log2(static_cast<double>(colouring.pool_size) / quantile(sizes, 0.5)));
}

std::optional<SecondLevel> attempt_second_level(AccessTimer& timer, Random& random, const FirstLevel& first_level,
                                                double deadline_seconds) {
    EvictionTest test{timer, random, first_level.shape};
    const Colouring colouring = colour_pages(timer, test, random, first_level.shape, deadline_seconds);
    if (colouring.groups.size() < 2) return std::nullopt;
    const Ballot ballot = vote_on_ways(timer, random, first_level, colouring, deadline_seconds);
    if (ballot.ways() == 0) return std::nullopt;

    SecondLevel level;
    level.ways = ballot.ways();
    level.found_colours = colouring.groups.size();
    level.agreeing_colours = ballot.support(level.ways);
    level.all_colours_found = colouring.complete && groups_are_distinct(test, colouring.groups);
    // A count is sound only if the other colours' pages that fill up its chases fit in their own sets.
    const bool fillers_fit = (level.found_colours - 1) * level.ways >= first_level.clearing_pages(timer.page_bytes());
    level.ways_certain = ballot.certain() && fillers_fit && (level.all_colours_found || level.found_colours >= 4);
    level.colours = level.all_colours_found ? level.found_colours : estimated_colours(colouring);
    level.size_bytes = level.ways * level.colours * timer.page_bytes();
    // Colours are address bits in most caches, so a count that is no power of two suggests two in one group.
    level.size_certain = level.ways_certain && level.all_colours_found && std::has_single_bit(level.colours) &&
                         level.colours == estimated_colours(colouring);
    return level;
}

auto strength_of(const SecondLevel& level) {
    return std::tuple{level.size_certain, level.ways_certain, level.all_colours_found, level.agreeing_colours};
}

}  // namespace

std::optional<SecondLevel> find_second_level(AccessTimer& timer, Random& random, const FirstLevel& first_level,
                                             double deadline_seconds) {
    std::optional<SecondLevel> best;
    while (timer.elapsed_seconds() < deadline_seconds && !(best && best->size_certain)) {
        const std::optional<SecondLevel> level = attempt_second_level(timer, random, first_level, deadline_seconds);
        if (level && (!best || strength_of(*level) > strength_of(*best))) best = level;
    }
    return best;
}

}  // namespace countersign::experiments
