// Inlined functions that no other file can call, and whose own names are alike. In a 32 KiB cache a sweep misses 4,096
// times.
#include <array>

#define INLINED __attribute__((always_inline))

alignas(64) std::array<volatile char, 1 << 18> data;
volatile int once = 1;

extern "C" INLINED inline void sweep(int times) {
    for (int time = 0; time < times * once; ++time)
        for (std::size_t i = 0; i < data.size(); i += 64) static_cast<void>(data[i] + 0);
}

namespace app {
namespace {

struct Grid {
    INLINED static void step() { sweep(1); }
};
struct Tree {
    static void step();
};
INLINED inline void Tree::step() { sweep(2); }

INLINED inline void both_ways(int times) { sweep(times); }
void (*volatile const called)(int) = both_ways;

}  // namespace
}  // namespace app

int main() {
    app::Grid::step();
    app::Tree::step();
    app::both_ways(1);
    app::called(2);
    const auto first = []() INLINED { sweep(4); };
    first();
    if (once != 0) {
        const auto second = []() INLINED { sweep(5); };
        second();
    }
}
