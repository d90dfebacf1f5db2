#include "timing/access_timer.hpp"

#include <algorithm>
#include <numeric>

namespace countersign::experiments {

PageList page_range(Page first, std::size_t count) {
    PageList pages(count);
    std::iota(pages.begin(), pages.end(), first);
    return pages;
}

Offsets shuffled_lines(std::span<const Page> pages, std::size_t page_bytes, std::size_t line_bytes, Random& random) {
    Offsets offsets;
    offsets.reserve(pages.size() * (page_bytes / line_bytes));
    for (const Page page : pages)
        for (std::size_t offset = 0; offset < page_bytes; offset += line_bytes)
            offsets.push_back((page * page_bytes) + offset);
    std::ranges::shuffle(offsets, random);
    return offsets;
}

Offsets page_local_lines(std::size_t page_count, std::size_t page_bytes, std::size_t line_bytes, Random& random) {
    constexpr std::size_t window_pages = 16;  // fits any first-level TLB
    // Enough loads to share the cost of a page walk, too few to set off a spatial prefetcher.
    constexpr std::size_t lines_per_visit = 8;
    constexpr std::size_t distinct_orders = 251;

    std::vector<Offsets> orders(std::min(distinct_orders, page_count));
    for (Offsets& order : orders) order = shuffled_lines(PageList{0}, page_bytes, line_bytes, random);

    const std::size_t page_lines = page_bytes / line_bytes;
    Offsets offsets;
    offsets.reserve(page_count * page_lines);
    for (std::size_t first_line = 0; first_line < page_lines; first_line += lines_per_visit) {
        const std::size_t end_line = std::min(page_lines, first_line + lines_per_visit);
        for (Page first = 0; first < page_count; first += window_pages) {
            const auto window_start = std::ssize(offsets);
            for (Page page = first; page < std::min(page_count, first + window_pages); ++page) {
                const Offsets& order = orders[page % orders.size()];
                for (std::size_t line = first_line; line < end_line; ++line)
                    offsets.push_back((page * page_bytes) + order[line]);
            }
            std::shuffle(offsets.begin() + window_start, offsets.end(), random);
        }
    }
    return offsets;
}

}  // namespace countersign::experiments
