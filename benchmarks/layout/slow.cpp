// slow KERNEL: programs that are slow in different ways. With -DFIXED, each has had its first piece of advice applied.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <list>
#include <map>
#include <string_view>
#include <vector>

namespace {

#ifdef FIXED
constexpr bool is_fixed = true;
#else
constexpr bool is_fixed = false;
#endif

std::uint32_t next_random(std::uint64_t& state) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    return static_cast<std::uint32_t>(state >> 33);
}

struct LooseSample {
    bool is_valid;
    double value;
    std::uint8_t channel;
    std::int64_t time;
    std::uint16_t source;
    double weight;
    bool is_late;
};

struct TightSample {
    double value;
    std::int64_t time;
    double weight;
    std::uint16_t source;
    bool is_valid;
    std::uint8_t channel;
    bool is_late;
};
using Sample = std::conditional_t<is_fixed, TightSample, LooseSample>;

double samples() {
    std::vector<Sample> all(3'000'000);
    for (std::uint64_t state = 1; Sample & sample : all) {
        sample.is_valid = true;
        sample.value = sample.weight = next_random(state) % 10;
    }
    std::int64_t sum = 0;
    for (int pass = 0; pass < 25; ++pass)
        for (const Sample& of : all)
            sum += static_cast<std::int64_t>(of.value * of.weight) + of.time + of.channel + of.source +
                   (of.is_valid ? pass : 0) + (of.is_late ? 1 : 0);
    return static_cast<double>(sum);
}

struct Body {
    float x, y, z, vx, vy, vz, ax, ay, az, heat, cooling, age, charge, decay, spin, drag;
};

double bodies() {
    constexpr std::size_t count = 1'000'000;
#ifdef FIXED
    std::array<std::vector<float>, sizeof(Body) / sizeof(float)> fields;
    for (std::vector<float>& field : fields) field.resize(count);
    const auto step = [&](std::size_t to, std::size_t by) {
        for (std::size_t i = 0; i < count; ++i) fields[to][i] += fields[by][i] * 0.5F + 1;
    };
    for (int pass = 0; pass < 20; ++pass) {
        step(3, 6), step(4, 7), step(5, 8);
        step(0, 3), step(1, 4), step(2, 5);
        step(9, 10), step(12, 13), step(14, 15);
    }
    return fields[0][count / 2];
#else
    std::vector<Body> all(count);
    const auto step = [&](float Body::* to, float Body::* by) {
        for (Body& body : all) body.*to += body.*by * 0.5F + 1;
    };
    for (int pass = 0; pass < 20; ++pass) {
        step(&Body::vx, &Body::ax), step(&Body::vy, &Body::ay), step(&Body::vz, &Body::az);
        step(&Body::x, &Body::vx), step(&Body::y, &Body::vy), step(&Body::z, &Body::vz);
        step(&Body::heat, &Body::cooling), step(&Body::charge, &Body::decay), step(&Body::spin, &Body::drag);
    }
    return all[count / 2].x;
#endif
}

struct Order {
    std::int64_t price;
    std::int64_t amount;
};

double orders() {
    std::conditional_t<is_fixed, std::vector<Order>, std::list<Order>> all;
    for (std::uint64_t state = 1; all.size() < 200'000;) all.push_back({next_random(state), 1});
    const auto is_cheaper = [](const Order& left, const Order& right) { return left.price < right.price; };
#ifdef FIXED
    std::ranges::stable_sort(all, is_cheaper);
#else
    all.sort(is_cheaper);
#endif
    std::int64_t sum = 0;
    for (int pass = 0; pass < 100; ++pass)
        for (const Order& order : all) sum += order.price * order.amount + pass;
    return static_cast<double>(sum);
}

class OpenTable {
public:
    std::uint32_t& operator[](std::uint32_t key) {
        std::uint32_t slot = key * 0x9e3779b9U >> (32 - bits);
        while (slots_[slot].second != 0 && slots_[slot].first != key) slot = (slot + 1) % slots_.size();
        slots_[slot].first = key;
        return slots_[slot].second;
    }

private:
    static constexpr unsigned bits = 20;
    std::vector<std::pair<std::uint32_t, std::uint32_t>> slots_{std::size_t{1} << bits};
};

double counts() {
    constexpr std::uint32_t count = 500'000;
    std::conditional_t<is_fixed, OpenTable, std::map<std::uint32_t, std::uint32_t>> by_key;
    std::uint64_t state = 1;
    double sum = 0;
    for (std::uint32_t i = 0; i < 4 * count; ++i) sum += ++by_key[next_random(state) % count];
    return sum;
}

double blur() {
    constexpr std::size_t side = 1024;
    constexpr std::size_t pitch = is_fixed ? side + 16 : side;
    constexpr std::size_t taps = 24;
    std::vector<float> image(side * pitch, 1);
    for (int pass = 0; pass < 16; ++pass)
        for (std::size_t y = 0; y + taps < side; ++y)
            for (std::size_t x = 0; x < side; ++x) {
                float sum = 0;
                for (std::size_t tap = 0; tap < taps; ++tap) sum += image[(y + tap) * pitch + x];
                image[y * pitch + x] = sum / taps;
            }
    return image[side / 2];
}

struct WholeAccount {
    std::int64_t balance;
    std::array<char, 120> owner;
    std::int64_t limit;
    std::array<char, 112> address;
    std::int64_t transfers;
    std::array<char, 128> notes;
};

struct AccountFigures {
    std::int64_t balance;
    std::int64_t limit;
    std::int64_t transfers;
};
using Account = std::conditional_t<is_fixed, AccountFigures, WholeAccount>;

double accounts() {
    constexpr std::uint32_t count = 200'000;
    std::vector<Account> all(count);
    const std::vector<std::array<char, sizeof(WholeAccount) - sizeof(AccountFigures)>> texts(is_fixed ? count : 0);
    std::uint64_t state = 1;
    for (int i = 0; i < 20'000'000; ++i) {
        Account& account = all[next_random(state) % count];
        account.balance += account.limit + i;
        ++account.transfers;
    }
    return static_cast<double>(all[1].balance + (texts.empty() ? 0 : texts[state % count][0]));
}

}  // namespace

int main(int argc, char** argv) {
    const std::map<std::string_view, double (*)()> kernels{{"samples", samples}, {"bodies", bodies},
                                                           {"orders", orders},   {"counts", counts},
                                                           {"blur", blur},       {"accounts", accounts}};
    if (argc != 2 || !kernels.contains(argv[1])) return 2;
    std::printf("%g\n", kernels.at(argv[1])());
}
