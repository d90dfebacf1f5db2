#include "model/threads/scheduler.hpp"
#include "model/threads/rounds.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace countersign::sim {
namespace {

constexpr U32 any_bits = ~U32{0};
constexpr U64 second = 1'000'000'000;

struct MadeHost final : Scheduler::Host {
    [[nodiscard]] U64 now() const override { return real_time; }
    [[nodiscard]] bool has_news_for(const Task& spinner) const override { return with_news.contains(&spinner); }

    U64 real_time = 0;
    std::set<const Task*> with_news;
};

class Scheduling : public ::testing::Test {
protected:
    /// Returns the number of the task whose turn it is, or -1.
    long choose() {
        const Task* const next = scheduler.choose();
        return next != nullptr ? next - tasks.data() : -1;
    }
    long after(U64 steps) {
        scheduler.advance(steps);
        return choose();
    }

    MadeHost host;
    std::array<Task, 8> tasks{};
    Scheduler scheduler{host, tasks[0]};
};

TEST_F(Scheduling, RunsTheLowestClockAndStartsAChildAtItsParents) {
    scheduler.advance(1000);
    scheduler.start(tasks[1]);
    EXPECT_EQ(after(500), 1);
    EXPECT_EQ(after(499), 1);
    EXPECT_EQ(after(1), 0);
    EXPECT_EQ(tasks[1].clock, 1500U);
}

TEST_F(Scheduling, WakesInOrderOfWaitingAndCarriesTheLaterClockBothWays) {
    for (const int child : {1, 2, 3}) scheduler.start(tasks[child]);
    scheduler.advance(900);
    scheduler.wait(64, 1, std::nullopt);
    for (const U32 bits : {2U, 1U}) {
        choose();
        scheduler.wait(64, bits, std::nullopt);
    }
    ASSERT_EQ(choose(), 3);
    scheduler.advance(100);
    EXPECT_EQ(scheduler.wake(128, any_bits, 9), 0U);
    EXPECT_EQ(scheduler.wake(64, 1, 1), 1U);
    EXPECT_TRUE(tasks[0].was_woken);
    EXPECT_EQ(tasks[3].clock, 900U);
    EXPECT_EQ(scheduler.wake(64, 1, 9), 1U);
    EXPECT_FALSE(tasks[1].was_woken);
    EXPECT_EQ(tasks[2].clock, 900U);
}

TEST_F(Scheduling, EndsATimeoutOnlyOnceItIsDueBothInStepsAndReally) {
    scheduler.start(tasks[1]);
    scheduler.wait(0, 0, Timeout{second, second});
    ASSERT_EQ(choose(), 1);
    EXPECT_EQ(after(second * steps_per_nanosecond), 1);
    EXPECT_TRUE(scheduler.arrive(tasks[0], true));
    ASSERT_EQ(after(1), 0);

    scheduler.wait(0, 0, Timeout{second, 2 * second});
    ASSERT_EQ(choose(), 1);
    host.real_time = 5 * second;
    EXPECT_FALSE(scheduler.arrive(tasks[0], true));
    EXPECT_EQ(after(second * steps_per_nanosecond - 1), 1);
    EXPECT_EQ(after(1), 0);
}

TEST_F(Scheduling, SkipsToTheFirstTimeoutWhenAllWait) {
    scheduler.start(tasks[1]);
    scheduler.wait(0, 0, Timeout{2000, 2000});
    choose();
    scheduler.wait(0, 0, Timeout{1000, 3000});
    EXPECT_EQ(choose(), 1);
    EXPECT_TRUE(tasks[1].ends_by_timeout);
}

TEST_F(Scheduling, DoesNotPutAShortTimeoutBehindLongOnesThatWereSetFirst) {
    constexpr U64 hour = 3600 * second;
    for (const int child : {1, 2}) scheduler.start(tasks[child]);
    for (const U64 length : {hour, hour + 1}) {
        scheduler.wait(0, 0, Timeout{length, length});
        choose();
    }
    scheduler.wait(0, 0, std::nullopt);
    for (int tick = 0; tick < 3; ++tick) {
        ASSERT_EQ(choose(), -1);
        ASSERT_TRUE(scheduler.arrive(tasks[2], tick != 0));
        ASSERT_EQ(choose(), 2);
        host.real_time += second;
        scheduler.wait(0, 0, Timeout{second, host.real_time + second});
    }
}

TEST_F(Scheduling, CountsTheTimeInWhichAllWaitTowardsEveryTimeout) {
    scheduler.start(tasks[1]);
    scheduler.wait(0, 0, Timeout{10 * second, 10 * second});
    // Signals keep ending the other thread's shorter waits.
    for (int signal = 0; signal < 20; ++signal) {
        ASSERT_EQ(choose(), 1);
        scheduler.wait(0, 0, Timeout{second, host.real_time + second});
        ASSERT_EQ(choose(), -1);
        host.real_time += second / 2;
        scheduler.arrive(tasks[1], false);
    }
    EXPECT_TRUE(scheduler.arrive(tasks[0], true));
}

TEST_F(Scheduling, LetsASpinnerRestUntilItHasNewsOrHasNapped) {
    scheduler.start(tasks[1]);
    scheduler.spin(0);
    ASSERT_EQ(choose(), 1);
    EXPECT_EQ(after(Scheduler::longest_turn - 1), 1);
    ASSERT_EQ(after(1), 0);

    scheduler.spin(1);
    ASSERT_EQ(choose(), 1);
    EXPECT_EQ(after(Scheduler::longest_turn), 1);
    host.with_news = {tasks.data()};
    EXPECT_EQ(after(1), 0);
}

TEST_F(Scheduling, PassesATokenRoundSpinnersWithoutRunningTheRest) {
    for (Task& child : std::span{tasks}.subspan(1)) scheduler.start(child);
    for (long turn = 1; turn < 40; ++turn) {
        if (turn == 8) host.with_news = {tasks.data()};
        if (turn == 9)
            for (const Task& task : tasks) host.with_news.insert(&task);
        scheduler.advance(100);
        scheduler.spin(0);
        ASSERT_EQ(choose(), turn % 8);
        ASSERT_EQ(std::ranges::count(tasks, Task::State::spinning, &Task::state), std::min(turn, 7L));
    }
}

// Whatever they do, a turn is only ever left vacant while every thread is in the kernel, and one that returns gets it.
TEST(Scheduler, LosesNoThreadInRandomPrograms) {
    for (unsigned seed = 0; seed < 50; ++seed) {
        std::mt19937_64 random{seed};
        MadeHost host;
        std::array<Task, 6> tasks{};
        Scheduler scheduler{host, tasks[0]};
        for (Task& child : std::span{tasks}.subspan(1)) scheduler.start(child);
        std::set<const Task*> ran;
        for (int turn = 0; turn < 3000; ++turn) {
            const Moment before = scheduler.running()->clock;
            Task& last = *scheduler.running();
            if (turn >= 2000) ran.insert(&last);
            scheduler.advance(1 + random() % 100'000);
            host.real_time += random() % 10'000'000;
            scheduler.wake(1 + random() % 2, any_bits, random() % 3);
            const U64 length = random() % 100'000'000;
            const Timeout timeout{length, host.real_time + length};
            const U64 choice = random() % 5;
            if (choice < 2) scheduler.wait(random() % 3, any_bits, choice == 0 ? std::optional{timeout} : std::nullopt);
            if (choice == 2) scheduler.spin(0);
            if (Task& other = tasks[random() % tasks.size()]; &other != &last) scheduler.arrive(other, false);
            if (scheduler.choose() == nullptr) {
                for (const Task& task : tasks)
                    ASSERT_TRUE(task.state == Task::State::waiting || task.state == Task::State::away) << seed;
                ASSERT_TRUE(scheduler.arrive(last, false)) << seed;
                ASSERT_NE(scheduler.choose(), nullptr) << seed;
            }
            ASSERT_GT(last.clock, before);
            ASSERT_EQ(std::ranges::count(tasks, Task::State::running, &Task::state), 1) << seed;
        }
        EXPECT_EQ(ran.size(), tasks.size()) << seed;
    }
}

TEST(Rounds, AreFoundAtTheEndOfRandomTracesWithTheirLengthAndStart) {
    std::mt19937_64 random{1};
    for (int trial = 0; trial < 200; ++trial) {
        const std::size_t start = random() % 100;
        const std::size_t length = 1 + random() % Rounds::longest;
        std::vector<Entry> trace(start + length);
        std::ranges::generate(trace, std::ref(random));
        while (trace.size() < start + length + std::max(length, Rounds::least_run)) {
            ASSERT_FALSE(rounds_at_end_of(trace));
            trace.push_back(trace[trace.size() - length]);
        }
        const std::optional<Rounds> rounds = rounds_at_end_of(trace);
        ASSERT_TRUE(rounds);
        EXPECT_EQ(rounds->length, length);
        EXPECT_EQ(rounds->start_in(trace), start);
    }
}

}  // namespace
}  // namespace countersign::sim
