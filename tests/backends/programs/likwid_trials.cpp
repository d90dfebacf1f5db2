// likwid_trials NAME...: prints a line for each of LIKWID's events: its encoding, and whether it is silent.

#include <countersign/plugin.hpp>

#include <algorithm>
#include <iostream>

int main(int argc, char** argv) {
    const countersign::Plugins plugins;
    const countersign::CounterBackend& backend = plugins.backend("likwid");
    std::vector<countersign::Counter> counters;
    for (const char* name : std::span{argv + 1, argv + argc}) counters.push_back({.name = name});
    const std::vector<std::size_t> silent = backend.silent_among(counters);
    for (std::size_t i = 0; i < counters.size(); ++i) {
        if (const auto encoding = backend.encoding_of(counters[i]))
            std::cout << std::hex << encoding->config;
        else
            std::cout << "unknown";
        std::cout << (std::ranges::count(silent, i) != 0 ? " silent\n" : "\n");
    }
}
