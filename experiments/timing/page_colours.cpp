#include "timing/page_colours.hpp"
#include "common/samples.hpp"
#include "support/lists.hpp"

#include <algorithm>

namespace countersign::experiments {
namespace {

constexpr std::size_t largest_eviction_set = 48;
constexpr std::size_t most_fillers = 12;
constexpr std::size_t pool_to_cache_ratio = 5;
// Bounds the time of one step, within which no deadline is looked at.
constexpr std::size_t largest_second_level_bytes = std::size_t{8} << 20U;

PageList without(PageList pages, Page page) {
    std::erase(pages, page);
    return pages;
}

PageList first_of(PageList pages, std::size_t count) {
    pages.resize(std::min(count, pages.size()));
    return pages;
}

/// A number of pages that evicts most targets: a little over the cache's size. 0 if there is none.
std::size_t overflowing_page_count(const AccessTimer& timer, EvictionTest& test, std::size_t first_level_pages) {
    constexpr std::size_t targets = 15;
    const std::size_t most =
        std::min(timer.page_count() / pool_to_cache_ratio, largest_second_level_bytes / timer.page_bytes());
    for (std::size_t count = 4 * first_level_pages; count <= most; count += count / 4) {
        const PageList others = page_range(targets, count);
        const auto evicted =
            std::ranges::count_if(page_range(0, targets), [&](Page target) { return test.evicts(others, target); });
        if (2 * static_cast<std::size_t>(evicted) > targets) return count;
    }
    return 0;
}

class Sorter {
public:
    Sorter(EvictionTest& test, Random& random, PageList pool) : test_{test}, random_{random}, pool_{std::move(pool)} {}

    [[nodiscard]] std::size_t unsorted() const { return pool_.size(); }
    [[nodiscard]] std::vector<PageList> groups() const { return mapped(colours_, &Colour::members); }

    /// Takes one page out of the pool, or a whole new colour. False if noise spoiled the attempt.
    bool step() {
        std::ranges::shuffle(pool_, random_);
        const Page target = pool_.back();
        if (Colour* known = colour_of(target)) {
            known->members.push_back(target);
            pool_.pop_back();
            return true;
        }
        std::optional<Colour> colour = new_colour(target);
        if (!colour) return false;
        for (const Page member : colour->members) std::erase(pool_, member);
        colours_.push_back(std::move(*colour));
        return true;
    }

    /// Returns groups that are large enough to be two colours to the pool. False if there are none.
    bool dissolve_large_groups() {
        const std::vector<double> sizes =
            mapped(colours_, [](const Colour& colour) { return static_cast<double>(colour.members.size()); });
        const double limit = 1.5 * quantile(sizes, 0.5);
        const auto is_large = [&](const Colour& colour) { return static_cast<double>(colour.members.size()) > limit; };
        for (const Colour& colour : colours_)
            if (is_large(colour)) pool_.insert(pool_.end(), colour.members.begin(), colour.members.end());
        return std::erase_if(colours_, is_large) > 0;
    }

private:
    struct Colour {
        PageList members;
        /// About twice as many members as it takes, so that it evicts the others whatever the replacement policy.
        PageList evictor;
    };

    /// Adds one page of each of some known colours. They clear the first level, a job that would otherwise fall to
    /// pages of the few unknown colours, until enough of those gather to evict their own kind too.
    bool evicts(PageList others, Page target) {
        for (std::size_t index = 0; index < std::min(colours_.size(), most_fillers); ++index)
            others.push_back(colours_[index].members.front());
        return test_.evicts(others, target);
    }

    Colour* colour_of(Page page) {
        const auto found = std::ranges::find_if(colours_, [&](const Colour& colour) {
            return evicts(colour.evictor, page) && evicts(colour.evictor, page);
        });
        return found == colours_.end() ? nullptr : &*found;
    }

    /// Drops ever smaller runs of `pages` for as long as the rest still evicts `target`.
    PageList reduce(PageList pages, Page target) {
        std::vector<PageList> dropped;
        int setbacks_left = 8;
        for (auto run = std::ssize(pages) / 4; run > 0;) {
            drop_needless_runs(pages, run, target, dropped);
            // Noise can let a needed page go, after which nothing more is dropped: it is in one of the latest runs.
            const std::size_t reduced_size = pages.size();
            for (; !dropped.empty() && !evicts(pages, target); dropped.pop_back())
                pages.insert(pages.begin(), dropped.back().begin(), dropped.back().end());
            if (pages.size() == reduced_size || setbacks_left-- <= 0) run = std::min(run / 2, std::ssize(pages) / 4);
            if (std::ssize(pages) > std::max<std::ptrdiff_t>(run, 1) * 4 * std::ptrdiff_t{largest_eviction_set}) break;
        }
        return pages;
    }

    void drop_needless_runs(PageList& pages, std::ptrdiff_t run, Page target, std::vector<PageList>& dropped) {
        for (std::ptrdiff_t start = 0; start < std::ssize(pages);) {
            const std::ptrdiff_t end = std::min(start + run, std::ssize(pages));
            PageList rest = pages;
            rest.erase(rest.begin() + start, rest.begin() + end);
            if (evicts(rest, target)) {
                dropped.emplace_back(pages.begin() + start, pages.begin() + end);
                pages = std::move(rest);
            } else {
                start = end;
            }
        }
    }

    PageList evicted_by(const PageList& evictor, const PageList& candidates) {
        PageList evicted;
        for (const Page page : candidates)
            if (evicts(without(evictor, page), page)) evicted.push_back(page);
        return evicted;
    }

    std::optional<Colour> new_colour(Page target) {
        PageList seed = without(pool_, target);
        if (!evicts(seed, target)) return std::nullopt;
        seed = reduce(std::move(seed), target);
        if (seed.empty() || seed.size() > largest_eviction_set) return std::nullopt;
        const std::size_t evictor_size = (2 * seed.size()) + 2;

        // A minimal set evicts only just. Each page that it does evict has its colour, and makes it stronger.
        seed.push_back(target);
        for (const Page page : pool_)
            if (seed.size() < evictor_size && std::ranges::find(seed, page) == seed.end() && evicts(seed, page))
                seed.push_back(page);

        // Pages that noise let in have assorted colours, and fall out when the members have to evict one another.
        Colour colour{.members = evicted_by(seed, pool_), .evictor = {}};
        colour.members = evicted_by(first_of(colour.members, evictor_size), colour.members);
        colour.evictor = first_of(colour.members, evictor_size);
        if (2 * colour.members.size() < evictor_size || colour_of(colour.members.back()) != nullptr)
            return std::nullopt;
        return colour;
    }

    EvictionTest& test_;
    Random& random_;
    PageList pool_;
    std::vector<Colour> colours_;
};

}  // namespace

EvictionTest::EvictionTest(AccessTimer& timer, Random& random, const CacheShape& first_level)
    : timer_{timer}, line_bytes_{first_level.line_bytes} {
    // Enough pages to clear the first level, too few to trouble the second.
    const std::size_t clearing_pages = (2 * first_level.size_bytes / timer.page_bytes()) + 1;
    std::vector<double> hits(101);
    for (double& hit : hits) {
        const Page target = random() % 256;
        hit = timer.revisit_ns(target, page_range(target + 1, clearing_pages), line_bytes_);
    }
    constexpr double miss_to_hit_ratio = 1.8;  // the next level takes at least 2.5 times as long
    miss_threshold_ns_ = quantile(hits, 0.5) * miss_to_hit_ratio;
}

bool EvictionTest::evicts(std::span<const Page> others, Page target) {
    for (int sample = 0; sample < 4; ++sample)
        if (timer_.revisit_ns(target, others, line_bytes_) < miss_threshold_ns_) return false;
    return true;
}

Colouring colour_pages(AccessTimer& timer, EvictionTest& test, Random& random, const CacheShape& first_level,
                       double deadline_seconds) {
    const std::size_t first_level_pages = std::max<std::size_t>(1, first_level.size_bytes / timer.page_bytes());
    const std::size_t pool_size = pool_to_cache_ratio * overflowing_page_count(timer, test, first_level_pages);
    if (pool_size == 0) return {};

    Sorter sorter{test, random, page_range(0, pool_size)};
    int failures = 0;
    int repairs_left = 3;
    // Colours that have been found are worth waiting out a burst of noise for.
    const auto patience = [&] { return sorter.unsorted() == pool_size ? 20 : 100; };
    while (failures < patience() && timer.elapsed_seconds() < deadline_seconds) {
        if (sorter.unsorted() == 0 && (repairs_left-- == 0 || !sorter.dissolve_large_groups())) break;
        failures = sorter.step() ? 0 : failures + 1;
    }
    return {.groups = sorter.groups(), .pool_size = pool_size, .complete = sorter.unsorted() == 0};
}

}  // namespace countersign::experiments
