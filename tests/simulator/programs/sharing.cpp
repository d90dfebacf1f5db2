// Threads that fight over a line, each with a mended twin, and threads that only seem to.
// Usage: CASE ROUNDS [mended]. A comment after `fights:` marks the line that each case is slow at.
#include <pthread.h>
#include <semaphore.h>

#include <array>
#include <atomic>
#include <barrier>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace {

long rounds = 0;
bool mended = false;

/// How many elements apart two threads' data are.
template <class T>
std::size_t spacing() {
    return mended ? 256 / sizeof(T) : 1;
}

template <class Body>
void in_two_threads(const Body& body) {
    const std::jthread first{body, std::size_t{0}};
    const std::jthread second{body, std::size_t{1}};
}

template <void (*Body)(std::size_t)>
void in_two_pthreads() {
    std::array<pthread_t, 2> threads{};
    static std::array<std::size_t, 2> numbers{0, 1};
    const auto start = [](void* number) -> void* {
        Body(*static_cast<std::size_t*>(number));
        return nullptr;
    };
    for (std::size_t& number : numbers) pthread_create(&threads[number], nullptr, start, &number);
    for (const pthread_t thread : threads) pthread_join(thread, nullptr);
}

template <class Body>
void in_openmp(const Body& body) {
#pragma omp parallel for num_threads(2) schedule(static)
    for (std::size_t thread = 0; thread < 2; ++thread) body(thread);
}

unsigned next_random(unsigned& state) { return (state = state * 1664525 + 1013904223) >> 16; }

alignas(256) std::array<std::atomic<long>, 64> counters;
alignas(256) std::array<volatile long, 64> plain;

[[gnu::noinline]] void count_plainly(volatile long& counter, long times) {
    for (long i = 0; i < times; ++i) counter = counter + 1;  // fights: plain_counters phases
}

void atomic_counters() {
    in_two_threads([](std::size_t thread) {
        std::atomic<long>& own = counters[thread * spacing<long>()];
        for (long i = 0; i < rounds; ++i) own.fetch_add(1, std::memory_order_relaxed);  // fights: atomic_counters
    });
}

void count_in_one(std::size_t thread) {
    std::atomic<long>& total = counters[mended ? thread * spacing<long>() : 0];
    for (long i = 0; i < rounds; ++i) total.fetch_add(1, std::memory_order_relaxed);  // fights: one_counter
}

void count_in_own(std::size_t thread) { count_plainly(plain[thread * spacing<long>()], rounds); }

void phases() {
    std::barrier both{2};
    in_two_threads([&](std::size_t thread) {
        for (int phase = 0; phase < 20; ++phase) {
            count_plainly(plain[thread * spacing<long>()], rounds / 20);
            both.arrive_and_wait();
        }
    });
}

void partial_sums() {
    alignas(256) static std::array<volatile double, 64> sums;
    const std::vector<double> values(1024, 0.5);
    in_openmp([&, data = values.data()](std::size_t thread) {
        volatile double& sum = sums[thread * spacing<double>()];
        for (long i = 0; i < rounds; ++i) sum = sum + data[i % 1024];  // fights: partial_sums
    });
}

void histogram() {
    alignas(256) static std::array<std::atomic<unsigned>, 512> bins;
    in_openmp([](std::size_t thread) {
        std::atomic<unsigned>* const own = &bins[mended ? thread * 256 : 0];
        auto state = static_cast<unsigned>(thread);
        for (long i = 0; i < rounds; ++i) ++own[next_random(state) % 64];  // fights: histogram
    });
}

void interleaved() {
    alignas(256) static std::array<volatile unsigned, 512> bins;
    in_openmp([](std::size_t thread) {
        volatile unsigned* const own = &bins[mended ? thread * 256 : thread];
        auto state = static_cast<unsigned>(thread);
        for (long i = 0; i < rounds; ++i) {
            volatile unsigned& bin = own[2 * (next_random(state) % 64)];
            bin = bin + 1;  // fights: interleaved
        }
    });
}

void spin_locks() {
    alignas(256) static std::array<std::atomic<bool>, 512> locks;
    in_two_threads([](std::size_t thread) {
        std::atomic<bool>& lock = locks[thread * spacing<bool>()];
        for (long i = 0; i < rounds; ++i) {
            while (lock.exchange(true, std::memory_order_acquire)) continue;  // fights: spin_locks
            lock.store(false, std::memory_order_release);                     // fights: spin_locks
        }
    });
}

void reader_beside_writer() {
    std::atomic<long>& limit = counters[spacing<long>()];
    limit = 4 * rounds;
    in_two_threads([&](std::size_t thread) {
        if (thread == 0)
            for (long i = 0; i < rounds; ++i) ++counters[0];  // fights: reader
        else
            for (long i = 0; i < limit.load(); ++i) counters[63].store(i, std::memory_order_relaxed);  // fights: reader
    });
}

void reference_count() {
    struct alignas(256) Settings {};
    const std::array all{std::make_shared<Settings>(), std::make_shared<Settings>()};
    in_two_threads([&](std::size_t thread) {
        const std::shared_ptr<Settings>& used = all[mended ? thread : 0];
        for (long i = 0; i < rounds; ++i) std::shared_ptr<Settings>{used}.reset();  // fights: reference_count
    });
}

void heap_neighbours() {
    std::vector<std::unique_ptr<std::atomic<long>>> blocks(64);
    for (auto& block : blocks) block = std::make_unique<std::atomic<long>>();
    std::size_t first = 0;
    const auto line_of = [&](std::size_t block) { return reinterpret_cast<std::size_t>(blocks[block].get()) / 64; };
    while (line_of(first) != line_of(first + 1)) ++first;
    in_two_threads([&](std::size_t thread) {
        std::atomic<long>& own = *blocks[first + thread * spacing<long>()];
        for (long i = 0; i < rounds; ++i) ++own;  // fights: heap_neighbours
    });
}

void one_mutex() {
    alignas(256) static std::array<std::mutex, 16> mutexes;
    in_two_threads([](std::size_t thread) {
        for (long i = 0; i < rounds; ++i) {
            const std::lock_guard held{mutexes[mended ? thread * 8 : 0]};
            count_plainly(plain[mended ? thread * spacing<long>() : 0], 1);
        }
    });
}

// None of the rest fights.

void read_only() {
    static std::array<volatile long, 64> table;
    for (volatile long& value : table) value = 1;
    in_openmp([](std::size_t thread) {
        long sum = 0;
        for (long i = 0; i < rounds; ++i) sum += table[static_cast<std::size_t>(i) % 64];
        plain[thread] = sum;
    });
}

void by_join() {
    for (std::size_t turn = 0; turn < 20; ++turn)
        std::jthread{[&] { count_plainly(plain[turn % 2], rounds / 10); }}.join();
}

void by_barrier() {
    std::barrier both{2};
    in_two_threads([&](std::size_t thread) {
        for (std::size_t turn = 0; turn < 20; ++turn) {
            if (turn % 2 == thread) count_plainly(plain[thread], rounds / 10);
            both.arrive_and_wait();
        }
    });
}

std::array<sem_t, 2> permits;
void count_when_permitted(std::size_t thread) {
    for (int turn = 0; turn < 10; ++turn) {
        sem_wait(&permits[thread]);
        count_plainly(plain[thread], rounds / 10);
        sem_post(&permits[1 - thread]);
    }
}
void by_semaphore() {
    sem_init(permits.data(), 0, 1);
    sem_init(&permits[1], 0, 0);
    in_two_pthreads<count_when_permitted>();
}

void by_flag() {
    in_two_threads([](std::size_t thread) {
        for (int turn = 0; turn < 10; ++turn) {
            while (static_cast<std::size_t>(counters[0] % 2) != thread) continue;
            count_plainly(plain[thread], rounds / 10);
            ++counters[0];
        }
    });
}

void by_mutex() {
    std::mutex mutex;
    in_two_threads([&](std::size_t thread) {
        for (int turn = 0; turn < 10; ++turn) {
            count_plainly(plain[16 + thread * 16], rounds / 10);
            const std::lock_guard held{mutex};
            count_plainly(plain[thread], rounds / 10);
        }
    });
}

void handed_over() {
    std::vector<long> values(8192, 1);
    in_openmp([&](std::size_t thread) {
        volatile long* const half = &values[thread * 4096];
        for (long i = 0; i < rounds; ++i) half[16 + i % 4064] = i;
    });
}

void reused_block() {
    for (int turn = 0; turn < 20; ++turn) {
        const auto block = std::make_unique<std::array<volatile long, 2>>();
        std::jthread{[&] { count_plainly((*block)[static_cast<std::size_t>(turn % 2)], rounds / 20); }}.join();
        count_plainly((*block)[0], rounds / 20);
    }
}

}  // namespace

int main(int count, char** arguments) {
    const std::map<std::string, void (*)()> cases{{"atomic_counters", atomic_counters},
                                                  {"one_counter", in_two_pthreads<count_in_one>},
                                                  {"plain_counters", in_two_pthreads<count_in_own>},
                                                  {"phases", phases},
                                                  {"partial_sums", partial_sums},
                                                  {"histogram", histogram},
                                                  {"interleaved", interleaved},
                                                  {"spin_locks", spin_locks},
                                                  {"reader", reader_beside_writer},
                                                  {"reference_count", reference_count},
                                                  {"heap_neighbours", heap_neighbours},
                                                  {"one_mutex", one_mutex},
                                                  {"read_only", read_only},
                                                  {"by_join", by_join},
                                                  {"by_barrier", by_barrier},
                                                  {"by_semaphore", by_semaphore},
                                                  {"by_flag", by_flag},
                                                  {"by_mutex", by_mutex},
                                                  {"handed_over", handed_over},
                                                  {"reused_block", reused_block}};
    if (count < 3 || !cases.contains(arguments[1])) return 2;
    rounds = std::strtol(arguments[2], nullptr, 10);
    mended = count > 3;
    cases.at(arguments[1])();
}
