// slow_layouts SCENE: each scene has one fault of layout, or none.
#include <algorithm>
#include <array>
#include <cstdint>
#include <list>
#include <map>
#include <string_view>
#include <vector>

namespace {

volatile std::int64_t sink;
constexpr std::uint32_t count = 1 << 15;

std::uint32_t next_random(std::uint32_t& state) {
    state = state * 1664525 + 1013904223;
    return state >> 8;
}

struct particle {
    std::int64_t x;
    std::array<char, 112> name;
    std::int64_t mass;
};

[[gnu::noinline]] void weigh(const std::vector<particle>& all) {
    for (const particle& of : all) sink = of.x * of.mass;  // weighs
}

[[gnu::noinline]] void move(std::vector<particle>& all) {
    for (particle& of : all) of.x += of.mass;
}

void split() {
    std::vector<particle> some(count / 4);
    std::vector<particle> more(count / 4);
    for (int pass = 0; pass < 30; ++pass) weigh(some), weigh(more), move(some), weigh(more);
}

struct loose {
    bool is_valid;
    std::int64_t value;
    std::uint8_t channel;
    std::int64_t time;
    bool is_late;
};

void holes() {
    const std::vector<loose> all(4UL * count);
    std::uint32_t at = 0;
    for (std::uint32_t state = 1, step = 0; step < 500'000; ++step) {
        const loose& of = all[(next_random(state) + at) % all.size()];
        at = of.value + of.time + of.channel + (of.is_valid ? 1 : 0) + (of.is_late ? 1 : 0);
    }
    sink = at;
}

struct body {
    std::int64_t a, b, c, d, e, f, g, h;
};

void structs() {
    std::vector<body> all(4UL * count);
    for (int pass = 0; pass < 4; ++pass)
        for (std::int64_t body::* field :
             {&body::a, &body::b, &body::c, &body::d, &body::e, &body::f, &body::g, &body::h})
            for (body& of : all) ++(of.*field);
    sink = all[sink & 1].a;
}

void list() {
    std::list<std::int64_t> all;
    for (std::uint32_t state = 1; all.size() < count;) all.push_back(next_random(state));
    all.sort();
    for (int pass = 0; pass < 40; ++pass)
        for (const std::int64_t value : all) sink = value;
}

void tree() {
    std::map<std::uint32_t, std::uint32_t> counts;
    for (std::uint32_t state = 1, step = 0; step < 200'000; ++step) ++counts[next_random(state) % (2 * count)];
}

void passes() {
    std::vector<std::int32_t> all(64UL * count);
    for (int pass = 0; pass < 12; ++pass) {
        std::ranges::fill(all, pass * 0x01010101);
        sink = all[sink & 1];
    }
}

/// It hardly waits for memory.
void computing() {
    std::vector<particle> all(count / 64);
    for (int pass = 0; pass < 100; ++pass)
        for (particle& of : all)
            for (int step = 0; step < 20; ++step) of.x = (of.x + 1'000'003) / (of.mass + step + 2);
    sink = all[sink & 1].x;
}

}  // namespace

int main(int /*argc*/, char** argv) {
    const std::map<std::string_view, void (*)()> scenes{{"split", split},        {"holes", holes}, {"structs", structs},
                                                        {"list", list},          {"tree", tree},   {"passes", passes},
                                                        {"computing", computing}};
    for (char** scene = argv + 1; *scene != nullptr; ++scene) scenes.find(*scene)->second();
}
