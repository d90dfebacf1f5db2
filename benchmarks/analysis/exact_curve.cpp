// Reads the trace of `valgrind --tool=lackey --trace-mem=yes`, and prints "bytes misses" for fully associative LRU
// caches of each power of two. It takes every access and samples nothing, and shares no code with the simulator.

#include <array>
#include <bit>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ext/pb_ds/assoc_container.hpp>
#include <ext/pb_ds/tree_policy.hpp>
#include <unordered_map>

int main() {
    constexpr unsigned line_shift = 6;
    constexpr unsigned first_use = 64;
    // The times of each line's last use, latest first.
    __gnu_pbds::tree<std::uint64_t, __gnu_pbds::null_type, std::greater<>, __gnu_pbds::rb_tree_tag,
                     __gnu_pbds::tree_order_statistics_node_update>
        stack;
    std::unordered_map<std::uint64_t, std::uint64_t> last_use;
    std::array<std::uint64_t, first_use + 1> by_distance{};
    std::uint64_t now = 0;
    std::uint64_t uses = 0;
    for (std::array<char, 256> text{}; std::fgets(text.data(), text.size(), stdin) != nullptr;) {
        if (text[0] != ' ') continue;
        char* comma = nullptr;
        const std::uint64_t first = std::strtoull(&text[3], &comma, 16);
        const std::uint64_t last = first + std::strtoull(comma + 1, nullptr, 10) - 1;
        for (std::uint64_t line = first >> line_shift; line <= last >> line_shift; ++line, ++uses) {
            std::uint64_t& time = last_use[line];
            ++by_distance[time == 0 ? first_use : std::bit_width(stack.order_of_key(time))];
            stack.erase(time);
            stack.insert(time = ++now);
        }
    }
    for (unsigned bits = 0; bits < 32; ++bits)
        std::printf("%llu %llu\n", 1ULL << (bits + line_shift),
                    static_cast<unsigned long long>(uses -= by_distance[bits]));
}
