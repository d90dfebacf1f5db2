// region_pair_cost countersign|papi|papi_reads|likwid: prints the median cost in ns of an empty region through those
// markers.

#include "support/statistics.hpp"

#include <countersign/countersign.h>

#include <likwid.h>
#include <papi.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <string_view>

namespace {

/// `pair` returns whether both markers worked. Returns the exit status.
template <class Pair>
int print_cost_of(const Pair& pair) {
    constexpr int pairs = 200;
    std::vector<double> costs_ns(51);
    for (double& cost_ns : costs_ns) {
        const auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < pairs; ++i)
            if (!pair()) return 1;
        cost_ns = std::chrono::duration<double, std::nano>{std::chrono::steady_clock::now() - start}.count() / pairs;
    }
    std::printf("%.0f\n", countersign::median(costs_ns));
    return 0;
}

/// The least that a region through PAPI can cost.
int print_cost_of_two_papi_reads() {
    int set = PAPI_NULL;
    if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT || PAPI_create_eventset(&set) != PAPI_OK ||
        PAPI_add_named_event(set, "PAPI_L3_TCM") != PAPI_OK || PAPI_add_named_event(set, "PAPI_L3_LDM") != PAPI_OK ||
        PAPI_start(set) != PAPI_OK)
        return 1;
    std::array<long long, 2> counts{};
    const auto read = [&] { return PAPI_read(set, counts.data()) == PAPI_OK; };
    return print_cost_of([&] {
        const bool began = read();
        return began && read();
    });
}

}  // namespace

int main(int argc, char** argv) {
    const std::string_view markers = argc == 2 ? argv[1] : "";
    if (markers == "papi")
        return print_cost_of(
            [] { return PAPI_hl_region_begin("pair") == PAPI_OK && PAPI_hl_region_end("pair") == PAPI_OK; });
    if (markers == "papi_reads") return print_cost_of_two_papi_reads();
    if (markers == "likwid") {
        likwid_markerInit();
        const int status =
            print_cost_of([] { return likwid_markerStartRegion("pair") == 0 && likwid_markerStopRegion("pair") == 0; });
        likwid_markerClose();
        return status;
    }
    return print_cost_of([] {
        countersign_region_begin("pair");
        countersign_region_end("pair");
        return true;
    });
}
