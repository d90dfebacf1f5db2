// marker_cost EVENTS [threaded]: what markers and counters cost, beside bare reads of a group of the same events.
// EVENTS are software events, page_faults among them. Markers are measured only under a `countersign stat` of those.

#include "support/statistics.hpp"
#include "support/text.hpp"

#include <countersign/counters.hpp>

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <thread>

namespace {

constexpr std::size_t pairs_per_round = 10'000;
constexpr int rounds = 41;

/// Returns the group's leader.
int open_bare_group(const std::vector<std::string>& events) {
    const std::map<std::string, perf_sw_ids> configs{{"page_faults", PERF_COUNT_SW_PAGE_FAULTS},
                                                     {"task_clock", PERF_COUNT_SW_TASK_CLOCK},
                                                     {"context_switches", PERF_COUNT_SW_CONTEXT_SWITCHES}};
    int leader = -1;
    for (const std::string& event : events) {
        perf_event_attr attributes{.type = PERF_TYPE_SOFTWARE, .size = sizeof attributes};
        attributes.config = configs.at(event);
        attributes.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
        attributes.exclude_kernel = 1;
        const auto descriptor = static_cast<int>(::syscall(SYS_perf_event_open, &attributes, 0, -1, leader, 0));
        if (descriptor < 0) throw countersign::os_error("cannot open " + event, errno);
        if (leader < 0) leader = descriptor;
    }
    ::usleep(1000);  // The other members start when the group is next scheduled.
    return leader;
}

template <class Pair>
double ns_per_pair(const Pair& pair) {
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t i = 0; i < pairs_per_round; ++i) pair(i);
    return std::chrono::duration<double, std::nano>{std::chrono::steady_clock::now() - start}.count() / pairs_per_round;
}

/// Alternates `pair` with two bare reads, so that a change in the machine's speed falls on both.
template <class Pair>
void compare(const char* title, int leader, const Pair& pair) {
    std::vector<double> ours;
    std::vector<double> bare;
    std::vector<double> ratios;
    std::array<std::uint64_t, 8> reply{};
    for (int round = 0; round < rounds; ++round) {
        ours.push_back(ns_per_pair(pair));
        bare.push_back(ns_per_pair([&](std::size_t /*i*/) {
            if (::read(leader, reply.data(), sizeof reply) < 0) std::abort();
            if (::read(leader, reply.data(), sizeof reply) < 0) std::abort();
        }));
        ratios.push_back(ours.back() / bare.back());
    }
    std::printf("  %-44s %7.1f ns   two reads %6.1f ns   ratio %.3f\n", title, countersign::median(ours),
                countersign::median(bare), countersign::median(ratios));
}

void time_markers(int leader) {
    std::vector<std::string> texts(pairs_per_round);
    std::vector<const char*> names(pairs_per_round);
    for (std::size_t i = 0; i < pairs_per_round; ++i) names[i] = (texts[i] = "region " + std::to_string(i)).c_str();
    const auto mark = [](const char* name) {
        countersign_region_begin(name);
        countersign_region_end(name);
    };

    compare("C begin and end, 1 name", leader, [&](std::size_t /*i*/) { mark("solve"); });
    compare("C++ Region, 1 name", leader, [](std::size_t /*i*/) { const countersign::Region region{"solve"}; });
    compare("C begin and end, 10,000 names in turn", leader, [&](std::size_t i) { mark(names[i]); });
    compare("C++ Region, 10,000 names in turn", leader,
            [&](std::size_t i) { const countersign::Region region{names[i]}; });
    std::minstd_rand random{1};
    compare("C begin and end, 10,000 names at random", leader,
            [&](std::size_t /*i*/) { mark(names[random() % pairs_per_round]); });
}

void time_counters(int leader, const char* events) {
    volatile double sink = 0;
    countersign::Counters counters(countersign::split(events, ','));
    compare("C++ reset, read and one value", leader, [&](std::size_t /*i*/) {
        counters.reset();
        sink = counters.read()["page_faults"].value.value();
    });

    countersign_counters* handle = countersign_open(events, nullptr, 0);
    if (handle == nullptr) throw countersign::Error{countersign_error()};
    compare("C reset, read and one value", leader, [&](std::size_t /*i*/) {
        countersign_reset(handle);
        if (countersign_read(handle) != 0) std::abort();
        sink = countersign_value(handle, "page_faults");
    });
    countersign_close(handle);
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc < 2) throw countersign::Error{"usage: marker_cost EVENTS [threaded]"};
    // The C library takes slower paths once a process has had a second thread.
    if (argc > 2) std::thread{[] {}}.join();
    const int leader = open_bare_group(countersign::split(argv[1], ','));
    time_markers(leader);
    time_counters(leader, argv[1]);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
