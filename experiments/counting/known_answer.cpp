#include <countersign/countersign.h>
#include "common/arena.hpp"
#include "counting/kernels.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace countersign::experiments {
namespace {

constexpr std::size_t counted_accesses = std::size_t{1} << 18U;
constexpr std::array<const char*, 3> level_names{"l1d", "l2", "llc"};

/// Visits a power-of-two number of lines, each once a lap, in an order that no prefetcher follows. The order is
/// computed in registers, so the lines are the only data that it touches.
class LineCycle {
public:
    LineCycle(std::size_t bytes, std::size_t line_bytes)
        : arena_{bytes, system_page_bytes()}, line_bytes_{line_bytes}, lines_{bytes / line_bytes} {
        arena_.prefer_huge_pages();
        store_next(lines_);
        load_next(std::min(lines_, counted_accesses));
    }

    void load_next(std::size_t count) {
        // Each address waits for the load before it, so no two misses share a fill buffer or run ahead.
        visit(count,
              [](std::byte* line) { return std::to_integer<std::size_t>(*static_cast<volatile std::byte*>(line)); });
    }
    void store_next(std::size_t count) {
        visit(count, [](std::byte* line) {
            *static_cast<volatile std::byte*>(line) = std::byte{};
            return std::size_t{0};
        });
    }

private:
    template <class Access>
    [[gnu::noinline]] void visit(std::size_t count, Access access) {
        std::byte* const first = arena_.data();
        const std::size_t line_bytes = line_bytes_;
        const std::size_t mask = lines_ - 1;
        std::size_t line = position_;
        // A multiplier of 4k + 1 with an odd increment has the full period modulo any power of two.
        for (; count > 0; --count) line = ((line * 1664525) + 1013904223 + access(first + (line * line_bytes))) & mask;
        position_ = line;
    }

    Arena arena_;
    std::size_t line_bytes_;
    std::size_t lines_;
    std::size_t position_ = 0;
};

/// A power of two well above the level before `level` and well within `level`; nothing if they are too close.
std::optional<std::size_t> working_set_for(std::size_t level, const std::array<std::size_t, 3>& sizes) {
    if (level == 0) return std::bit_floor(sizes[0] / 2);
    const std::size_t inner = *std::max_element(sizes.begin(), sizes.begin() + level);
    if (level == sizes.size()) return std::bit_ceil(3 * inner);
    const double middle = std::sqrt(static_cast<double>(inner) * static_cast<double>(sizes.at(level)));
    const std::size_t bytes = std::max(std::bit_floor(static_cast<std::size_t>(middle)), std::bit_ceil(2 * inner));
    return 2 * bytes <= sizes.at(level) ? std::optional{bytes} : std::nullopt;
}

void expect_counts(KernelOutput& output, const std::string& region, bool stores, std::size_t levels_missed) {
    const auto expect = [&](const std::string& event, bool every_access) {
        output.expectations.push_back({region, event, every_access ? double{counted_accesses} : 0, counted_accesses});
    };
    expect("loads", !stores);
    expect("stores", stores);
    for (std::size_t level = 0; level < level_names.size(); ++level) {
        expect(std::string{level_names.at(level)} + ".load_misses", !stores && level < levels_missed);
        expect(std::string{level_names.at(level)} + ".store_misses", stores && level < levels_missed);
    }
    expect("llc.references", levels_missed >= 2);
    expect("llc.misses", levels_missed >= 3);
}

}  // namespace

KernelOutput run_known_answer(const KernelInput& input) {
    if (input.simulated_pages == Pages::scattered)
        throw Error{"scattered pages add conflict misses that cannot be worked out", "use --pages contiguous"};
    const Caches& caches = input.caches;
    if (!caches.l1d || !caches.l2 || !caches.llc)
        throw Error{"the system does not state all three cache sizes", "run `countersign probe --save` first"};
    const std::array<std::size_t, 3> sizes{caches.l1d->size_bytes, caches.l2->size_bytes, caches.llc->size_bytes};
    const std::size_t line_bytes = std::max({caches.l1d->line_bytes, caches.l2->line_bytes, caches.llc->line_bytes});

    KernelOutput output;
    for (std::size_t level = 0; level <= sizes.size(); ++level) {
        const std::string place = level < sizes.size() ? level_names.at(level) : "memory";
        const std::optional<std::size_t> bytes = working_set_for(level, sizes);
        if (!bytes || *bytes < line_bytes) {
            output.caveats.push_back(place + " is too close in size to the level before it for a kernel of its own");
            continue;
        }
        LineCycle cycle{*bytes, line_bytes};
        for (const bool stores : {false, true}) {
            const std::string region = (stores ? "stores_to_" : "loads_from_") + place;
            countersign_region_begin(region.c_str());
            stores ? cycle.store_next(counted_accesses) : cycle.load_next(counted_accesses);
            countersign_region_end(region.c_str());
            expect_counts(output, region, stores, level);
        }
    }
    return output;
}

}  // namespace countersign::experiments
