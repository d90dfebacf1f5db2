// Makes 2,000,000 dependent loads in the region "chase", each to a line that was last touched 512 MiB of stores ago.
// With an argument it takes that many page faults there instead, which the mock counts as misses.

#include "fresh_pages.h"

#include <countersign/countersign.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <string>
#include <vector>

int main(int argc, char** argv) {
    if (argc > 1) {
        const long pages = std::stol(argv[1]);
        countersign_region_begin("chase");
        touch_fresh_pages(pages);
        countersign_region_end("chase");
        return 0;
    }
    // Two lines apart, so that the adjacent-line prefetcher brings in nothing that is used.
    struct alignas(128) Node {
        const Node* next;
    };
    constexpr std::size_t loads = 2'000'000;
    std::vector<std::size_t> order(loads);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, std::mt19937_64{1});
    std::vector<Node> nodes(loads);
    for (std::size_t i = 0; i < loads; ++i) nodes[order[i]].next = &nodes[order[(i + 1) % loads]];
    std::vector<char> evictor(512U << 20U);
    for (std::size_t at = 0; at < evictor.size(); at += 64) static_cast<volatile char&>(evictor[at]) = 1;

    const Node* node = nodes.data();
    countersign_region_begin("chase");
    for (std::size_t i = 0; i < loads; ++i) node = static_cast<const volatile Node*>(node)->next;
    countersign_region_end("chase");
    return node == nodes.data() ? 0 : 1;
}
