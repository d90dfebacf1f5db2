// The ways in which threads wait for one another. Usage: CASE ROUNDS
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <future>
#include <map>
#include <mutex>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

long rounds = 0;

void work(long times) {
    for (volatile long done = 0; done < times;) done = done + 1;
}

void say(const char* what, bool holds) { std::printf("%s %s\n", what, holds ? "yes" : "no"); }

void pool() {
    std::mutex mutex;
    std::condition_variable filled;
    std::deque<std::vector<int>> jobs;
    bool is_over = false;
    long total = 0;
    const auto serve = [&] {
        for (std::unique_lock lock{mutex};;) {
            filled.wait(lock, [&] { return is_over || !jobs.empty(); });
            if (jobs.empty()) return;
            const std::vector<int> job = std::move(jobs.front());
            jobs.pop_front();
            lock.unlock();
            const long sum = std::accumulate(job.begin(), job.end(), 0L);
            lock.lock();
            total += sum;
        }
    };
    std::array<std::jthread, 4> workers;
    for (std::jthread& worker : workers) worker = std::jthread{serve};
    for (long job = 0; job <= rounds; ++job) {
        std::vector<int> values(1500, 1);
        std::unique_lock lock{mutex};
        jobs.push_back(std::move(values));
        is_over = job == rounds;
        lock.unlock();
        job == rounds ? filled.notify_all() : filled.notify_one();
    }
    workers = {};
    std::printf("%ld\n", total);
}

void openmp_loop() {
    std::vector<double> from(1 << 16, 1);
    std::vector<double> to(from.size());
    for (long round = 0; round < rounds; ++round, from.swap(to)) {
#pragma omp parallel for num_threads(4) schedule(dynamic, 1024)
        for (std::size_t i = 1; i < from.size() - 1; ++i) to[i] = (from[i - 1] + from[i + 1]) / 2;
    }
    std::printf("%g\n", from[from.size() / 2]);
}

/// A ring in which each cell says whose turn it is, for two producers and two consumers.
void lock_free_queue() {
    struct Cell {
        std::atomic<long> turn;
        long value;
    };
    constexpr long size = 1024;
    static std::array<Cell, size> cells;
    alignas(64) static std::atomic<long> head;
    alignas(64) static std::atomic<long> tail;
    std::atomic<long> total = 0;
    const auto serve = [&](bool takes) {
        long sum = 0;
        for (long i = 0; i < rounds; ++i) {
            const long ticket = (takes ? tail : head)++;
            Cell& cell = cells[static_cast<std::size_t>(ticket % size)];
            const long turn = ticket / size * 2 + (takes ? 1 : 0);
            while (cell.turn.load(std::memory_order_acquire) != turn) __builtin_ia32_pause();
            takes ? sum += cell.value : cell.value = i;
            cell.turn.store(turn + 1, std::memory_order_release);
        }
        total += sum;
    };
    {
        const std::array<std::jthread, 4> threads{std::jthread{serve, false}, std::jthread{serve, true},
                                                  std::jthread{serve, false}, std::jthread{serve, true}};
    }
    std::printf("%ld\n", total.load());
}

/// Two threads take turns, each of some 6,000 instructions.
template <void (*Relax)(), bool CountsTries = false>
void take_turns() {
    std::atomic<long> turn = 0;
    std::atomic<long> all_tries = 0;
    const auto play = [&](long own) {
        for (long round = 0; round < rounds; ++round) {
            long tries = 0;
            for (; turn % 2 != own; ++tries) Relax();
            if (CountsTries) all_tries += tries;
            work(1000);
            ++turn;
        }
    };
    const std::jthread first{play, 0};
    const std::jthread second{play, 1};
}
void just_spin() {}
void count_and_pause() {
    volatile int tries = 0;
    tries = tries + 1;
    __builtin_ia32_pause();
}
void exchange() {
    static std::atomic<int> same;
    same.exchange(1);
}
void yield() { sched_yield(); }

/// Loops whose addresses repeat as a spin's do.
void seem_to_spin() {
    const std::jthread other{[] {
        static volatile long total;
        for (long left = rounds; left != 0; --left) {
            total = total + 1;
            __builtin_ia32_pause();
        }
        static const volatile long double step = 1;
        const auto end = static_cast<long double>(rounds);
        for (long double done = 0; done < end;) done += step;
    }};
    work(rounds);
}

/// Equal rounds with a yield, whose memory is gone by the end of each.
void map_and_yield() {
    const std::jthread other{[] {
        for (long round = 0; round < rounds; ++round) {
            void* const page = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            *static_cast<volatile char*>(page) = 1;
            munmap(page, 4096);
            sched_yield();
        }
        say("ends", true);
    }};
}

/// One thread writes 256 lines and the other reads them, in turn.
void hand_over() {
    alignas(64) static std::array<volatile long, 2048> message;
    static pthread_barrier_t both;
    pthread_barrier_init(&both, nullptr, 2);
    const auto play = [](bool writes) {
        for (long round = 0; round < rounds; ++round) {
            if (writes)
                for (volatile long& word : message) word = round;
            pthread_barrier_wait(&both);
            if (!writes)
                for (const volatile long& word : message) static_cast<void>(word + 0);
            pthread_barrier_wait(&both);
        }
    };
    const std::jthread other{play, false};
    play(true);
}

/// A thread works until another has slept and waited for so many milliseconds.
void work_for_a_time() {
    std::atomic<bool> stops = false;
    const std::jthread worker{[&] {
        while (!stops) work(100);
    }};
    const Clock::time_point start = Clock::now();
    const std::chrono::milliseconds half{rounds / 2};
    std::this_thread::sleep_for(half);
    std::promise<void> never;
    const bool timed_out = never.get_future().wait_for(half) == std::future_status::timeout;
    say("waited", timed_out && Clock::now() - start >= 2 * half);
    stops = true;
}

void one_thread_for_each_cpu() {
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    std::vector<std::jthread> threads(static_cast<std::size_t>(CPU_COUNT(&cpus) - 1));
    for (std::jthread& thread : threads) thread = std::jthread{work, rounds};
}

long futex(std::atomic<int>& word, int command, int value, const timespec* timeout = nullptr) {
    const long result = syscall(SYS_futex, &word, command, value, timeout, &word, word.load());
    return result < 0 ? -errno : result;
}

/// What the kernel does for a thread that waits, while another is busy or spins.
void kernel_waits() {
    cpu_set_t first_cpus;
    sched_getaffinity(0, sizeof first_cpus, &first_cpus);
    std::atomic<bool> stops = false;
    const std::jthread spinner{[&] {
        while (!stops) continue;
    }};
    std::atomic<int> word = 0;
    const timespec short_time{0, 30'000'000};
    const timespec bad_time{0, -1};
    say("other value", futex(word, FUTEX_WAIT_PRIVATE, 1) == -EAGAIN);
    say("bad timeout", futex(word, FUTEX_WAIT_PRIVATE, 0, &bad_time) == -EINVAL);
    const Clock::time_point start = Clock::now();
    say("timeout", futex(word, FUTEX_WAIT_PRIVATE, 0, &short_time) == -ETIMEDOUT && Clock::now() - start >= 30ms);
    say("nobody woken", futex(word, FUTEX_WAKE_PRIVATE, 1) == 0);

    for (const int flags : {0, SA_RESTART}) {
        static std::atomic<int> signals;
        struct sigaction action{};
        action.sa_handler = [](int) { ++signals; };
        action.sa_flags = flags;
        sigaction(SIGUSR1, &action, nullptr);
        signals = 0;
        std::atomic<long> result = 1;
        std::jthread waiter{[&] { result = futex(word, FUTEX_WAIT_PRIVATE, 0); }};
        for (; result == 1 && (flags == 0 || signals < 3); std::this_thread::sleep_for(1ms))
            pthread_kill(waiter.native_handle(), SIGUSR1);
        while (result == 1) futex(word, FUTEX_WAKE_PRIVATE, 1);
        say(flags == 0 ? "interrupted" : "restarted", result == (flags == 0 ? -EINTR : 0));
    }

    pthread_t cancelled{};
    static sem_t never;
    sem_init(&never, 0, 0);
    const auto wait_for_ever = [](void* unused) {
        sem_wait(&never);
        return unused;
    };
    pthread_create(&cancelled, nullptr, wait_for_ever, nullptr);
    std::this_thread::sleep_for(1ms);
    pthread_cancel(cancelled);
    void* ending = nullptr;
    say("cancelled", pthread_join(cancelled, &ending) == 0 && ending == PTHREAD_CANCELED);

    pthread_mutexattr_t robust;
    pthread_mutexattr_init(&robust);
    pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_t orphan;
    pthread_mutex_init(&orphan, &robust);
    const std::jthread owner{[&] {
        pthread_mutex_lock(&orphan);
        word = 1;
        std::this_thread::sleep_for(5ms);
    }};
    while (word == 0) sched_yield();
    say("owner died", pthread_mutex_lock(&orphan) == EOWNERDEAD);
    pthread_mutex_unlock(&orphan);

    auto* const shared =
        static_cast<sem_t*>(mmap(nullptr, sizeof(sem_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    sem_init(shared, 1, 0);
    if (fork() == 0) {
        std::jthread{[] { std::this_thread::sleep_for(20ms); }}.join();
        _exit(sem_post(shared));
    }
    say("other process", sem_wait(shared) == 0 && wait(nullptr) > 0);

    std::array<int, 2> ends{};
    std::vector<char> sent(1 << 20);
    if (pipe(ends.data()) != 0) return;
    const std::jthread writer{[&] { stops = write(ends[1], sent.data(), sent.size()) != 0; }};
    std::array<char, 4096> piece{};
    std::size_t received = 0;
    while (received < sent.size()) received += static_cast<std::size_t>(read(ends[0], piece.data(), piece.size()));
    say("pipe", received == sent.size());

    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    say("own cpus", CPU_EQUAL(&cpus, &first_cpus));
}

/// The process ends while its threads sleep, spin and work.
void leave_threads_behind() {
    static std::atomic<bool> never;
    std::thread{[] { std::this_thread::sleep_for(1h); }}.detach();
    std::thread{[] { never.wait(false); }}.detach();
    std::thread{[] { work(1L << 60); }}.detach();
    std::thread{[] {
        while (!never) continue;
    }}.detach();
    std::thread{[] { std::this_thread::sleep_for(20ms); }}.detach();
    work(rounds);
    say("ends", true);
}

}  // namespace

int main(int count, char** arguments) {
    const std::map<std::string, void (*)()> cases{{"pool", pool},
                                                  {"openmp", openmp_loop},
                                                  {"queue", lock_free_queue},
                                                  {"spin", take_turns<just_spin>},
                                                  {"pause", take_turns<count_and_pause>},
                                                  {"count", take_turns<just_spin, true>},
                                                  {"exchange", take_turns<exchange>},
                                                  {"yield", take_turns<yield>},
                                                  {"seem_to_spin", seem_to_spin},
                                                  {"remap", map_and_yield},
                                                  {"hand_over", hand_over},
                                                  {"timed", work_for_a_time},
                                                  {"cpus", one_thread_for_each_cpu},
                                                  {"kernel_waits", kernel_waits},
                                                  {"leave", leave_threads_behind}};
    if (count != 3 || !cases.contains(arguments[1])) return 2;
    rounds = std::strtol(arguments[2], nullptr, 10);
    cases.at(arguments[1])();
}
