#pragma once

#include "model/trace.hpp"

#include <optional>

namespace countersign::sim {

/// About a core's speed, and more than the simulator's, so that a timeout is seldom due in steps before it really is.
inline constexpr Moment steps_per_nanosecond = 2;

struct Timeout {
    U64 nanoseconds;
    U64 real_end;  ///< on the host's monotonic clock
};

/// A thread, as the scheduler sees it.
struct Task {
    /// A thread that waits for neither a futex nor a timeout is `away` in the kernel, and `back` once it has returned.
    enum class State : U8 { ready, running, spinning, waiting, away, back };

    State state = State::ready;
    U64 number = 0;  ///< by age
    Moment clock = 0;
    U64 steps = 0;           ///< its own, without its waits
    U64 steps_at_start = 0;  ///< of its last child

    U64 futex = 0;
    U32 futex_bits = 0;
    bool was_woken = false;
    bool has_timed_out = false;    ///< really, though not yet in steps
    bool ends_by_timeout = false;  ///< so it must wait out what may be left of that, once it has the turn
    Timeout timeout{};
    bool has_timer = false;  ///< which runs in steps; otherwise any timeout is left to real time
    Moment due = 0;          ///< of its timeout or its nap, in the steps of all threads
};

/// Tasks in order of one member. Equals stay in the order in which they came.
template <U64 Task::* Key>
class SortedTasks : public List<Task*> {
public:
    [[nodiscard]] std::size_t first_with(U64 key) const {
        return static_cast<std::size_t>(std::ranges::lower_bound(*this, key, {}, Key) - begin());
    }
    void add(Task& task) {
        const std::size_t index = first_with(task.*Key + 1);
        splice(index, 0, 1);
        (*this)[index] = &task;
    }
    void remove(Task& task) {
        std::size_t index = first_with(task.*Key);
        while ((*this)[index] != &task) ++index;
        splice(index, 1, 0);
    }
};

/// Chooses whose turn it is: that of the ready thread with the lowest clock. A clock counts the thread's steps, and
/// moves up to that of a thread that creates or wakes it. So the order follows from the program, except for when
/// threads that are away come back.
///
/// Timeouts count the steps of all threads together, so a program does as much in one as a single core would. They
/// never end before they really have.
class Scheduler {
public:
    /// Short turns show the sharing of short threads, and long ones cost less.
    static constexpr Moment shortest_turn = 8192;
    static constexpr Moment longest_turn = 65536;

    /// What the scheduler must ask of the real world.
    class Host {
    public:
        /// In nanoseconds.
        [[nodiscard]] virtual U64 now() const = 0;
        /// Whether the memory has changed that a spinning thread reads.
        [[nodiscard]] virtual bool has_news_for(const Task& spinner) const = 0;
    };

    Scheduler(const Host& host, Task& first) : host_{host} { begin_turn(first); }

    /// Null while every thread waits.
    [[nodiscard]] Task* running() const { return running_; }
    [[nodiscard]] bool turn_is_over() const { return turn_steps_ == 0; }

    // What the running thread does.

    void advance(U64 steps) {
        running_->clock += steps;
        running_->steps += steps;
        all_steps_ += steps;
        turn_steps_ -= std::min(steps, turn_steps_);
    }

    void start(Task& child) {
        running_->steps_at_start = running_->steps;
        child.number = ++children_;
        make_ready(child, running_->clock);
    }

    /// Returns how many it woke.
    U32 wake(U64 futex, U32 bits, U32 most) {
        U32 woken = 0;
        const Moment now = running_->clock;
        for (std::size_t index = waiters_.first_with(futex);
             woken < most && index < waiters_.size() && waiters_[index]->futex == futex;) {
            Task& waiter = *waiters_[index];
            if ((waiter.futex_bits & bits) == 0) {
                ++index;
                continue;
            }
            // It was waiting already, so the last thread to reach a barrier leaves no earlier than any other.
            running_->clock = std::max(running_->clock, waiter.clock);
            stop_waiting(waiter);
            waiter.was_woken = true;
            make_ready(waiter, now);
            ++woken;
        }
        return woken;
    }

    // Each of these ends its turn; `choose` must follow.

    void end_turn() { turn_steps_ = 0; }

    void give_way() {
        if (ready_.size() != 0) running_->clock = std::max(running_->clock, ready_[0]->clock);
        end_turn();
    }

    /// A futex of 0 is none.
    void wait(U64 futex, U32 bits, std::optional<Timeout> timeout) {
        Task& task = leave(futex != 0 || timeout ? Task::State::waiting : Task::State::away);
        task.was_woken = task.has_timed_out = false;
        task.futex = futex;
        task.futex_bits = bits;
        task.timeout = timeout.value_or(Timeout{});
        task.has_timer = timeout.has_value();
        task.due = all_steps_ + task.timeout.nanoseconds * steps_per_nanosecond;
        if (futex != 0) waiters_.add(task);
        if (timeout) timers_.add(task);
        away_ += task.state == Task::State::away ? 1 : 0;
    }

    /// It rests until it has news, or for a nap in case it counts its tries or awaits a signal. `naps` have led
    /// nowhere.
    void spin(U32 naps) {
        constexpr U32 most_doublings = 4;
        leave(Task::State::spinning).due = all_steps_ + (longest_turn << std::min(naps, most_doublings));
    }

    void end() { leave(Task::State::away); }

    /// As the process ends, no thread is kept from ending too.
    void release_all() {
        while (timers_.size() != 0) leave_to_real_time(*timers_[0]);
        for (Task* spinner : spinners_) make_ready(*spinner, 0);
        spinners_.clear();
    }

    /// Another thread has left the kernel. Returns whether that gives `choose` a new choice.
    bool arrive(Task& task, bool has_timed_out) {
        if (task.state != Task::State::waiting && task.state != Task::State::away) return false;
        task.has_timed_out = has_timed_out;
        if (has_timed_out && task.has_timer) return false;
        if (has_timed_out && &task == awaited_)
            all_steps_ = std::max(all_steps_, task.due);
        else if (running_ == nullptr)
            all_steps_ += (host_.now() - idle_since_) * steps_per_nanosecond;
        come_back(task);
        return true;
    }

    Task* choose() {
        Task* const last = std::exchange(running_, nullptr);
        if (last != nullptr) present_ = last->clock;
        end_timeouts();
        for (Task* task : back_) make_ready(*task, present_);
        back_.clear();
        // So that thousands cost a turn no more than a few, while there is other work.
        constexpr std::size_t spinners_a_turn = 64;
        const bool goes_on = last != nullptr && last->state == Task::State::running;
        look_after_spinners(goes_on || ready_.size() != 0 ? spinners_a_turn : spinners_.size());
        if (goes_on) make_ready(*last, 0);
        if (last != nullptr && last->state == Task::State::spinning) spinners_.add(*last);
        if (ready_.size() == 0) pass_idle_time();
        if (ready_.size() != 0) {
            begin_turn(*ready_[0]);
            ready_.splice(0, 1, 0);
        } else {
            idle_since_ = host_.now();
        }
        return running_;
    }

private:
    void begin_turn(Task& task) {
        running_ = &task;
        task.state = Task::State::running;
        turn_start_ = task.clock;
        turn_steps_ = std::clamp((task.steps - task.steps_at_start) / 4, shortest_turn, longest_turn);
    }

    Task& leave(Task::State state) {
        running_->state = state;
        end_turn();
        return *running_;
    }

    void make_ready(Task& task, Moment earliest) {
        task.state = Task::State::ready;
        task.clock = std::max(task.clock, earliest);
        ready_.add(task);
    }

    void stop_waiting(Task& task) {
        if (task.futex != 0) waiters_.remove(task);
        if (task.has_timer) timers_.remove(task);
        away_ -= task.state == Task::State::away ? 1 : 0;
        if (awaited_ == &task) awaited_ = nullptr;
    }

    void come_back(Task& task) {
        stop_waiting(task);
        task.state = Task::State::back;
        back_.push(&task);
    }

    void leave_to_real_time(Task& task) {
        if (task.has_timed_out) return come_back(task);
        timers_.remove(task);
        task.has_timer = false;
        task.state = Task::State::away;
        ++away_;
        awaited_ = &task;
    }

    [[nodiscard]] bool can_end(const Task& task, U64 now) const {
        // Where nothing else can happen meanwhile, all wait this long for a timeout rather than lose their order.
        const U64 patience = away_ == 0 && spinners_.size() == 0 ? 20'000'000 : 0;
        return task.has_timed_out || now + patience >= task.timeout.real_end;
    }

    void end_timeouts() {
        // A slow system call is a few steps like any other, and must not put a timeout off for ever.
        const auto latest_end = [](const Timeout& of) { return of.real_end + 100 * of.nanoseconds + 10'000'000'000; };
        for (const U64 now = timers_.size() != 0 ? host_.now() : 0; timers_.size() != 0;) {
            Task& task = *timers_[0];
            if (task.due > all_steps_ && now < latest_end(task.timeout)) return;
            if (can_end(task, now)) {
                stop_waiting(task);
                task.ends_by_timeout = true;
                make_ready(task, present_);
            } else {
                leave_to_real_time(task);
            }
        }
    }

    /// Goes round them by age, and resumes one. Where all read a word that is meant for the next, only that one runs.
    void look_after_spinners(std::size_t most) {
        for (most = std::min(most, spinners_.size()); most != 0; --most) {
            Task& spinner = next_spinner();
            // News came at some time in the last turn. The earliest lets a queue's two ends run side by side.
            if (host_.has_news_for(spinner)) return resume(spinner, turn_start_);
            if (spinner.due <= all_steps_) return resume(spinner, present_);
        }
    }

    Task& next_spinner() {
        Task& spinner = *spinners_[spinners_.first_with(last_spinner_ + 1) % spinners_.size()];
        last_spinner_ = spinner.number;
        return spinner;
    }

    void resume(Task& spinner, Moment earliest) {
        spinners_.remove(spinner);
        make_ready(spinner, earliest);
    }

    /// No thread is ready, so the first timeout is next. Until it ends, spinning threads look for news from outside.
    void pass_idle_time() {
        if (timers_.size() != 0 && (awaited_ == nullptr || timers_[0]->timeout.real_end < awaited_->timeout.real_end)) {
            if (can_end(*timers_[0], host_.now())) {
                all_steps_ = std::max(all_steps_, timers_[0]->due);
                end_timeouts();
            } else {
                leave_to_real_time(*timers_[0]);
            }
        }
        if (ready_.size() == 0 && spinners_.size() != 0) resume(next_spinner(), present_);
    }

    const Host& host_;
    Task* running_ = nullptr;
    Moment turn_start_ = 0;
    U64 turn_steps_ = 0;    ///< that are left
    Moment present_ = 0;    ///< at which the last turn ended
    Moment all_steps_ = 0;  ///< and those that would have fitted in the time in which every thread waited
    U64 idle_since_ = 0;

    SortedTasks<&Task::clock> ready_;
    SortedTasks<&Task::futex> waiters_;
    SortedTasks<&Task::due> timers_;
    List<Task*> back_;
    U32 away_ = 0;
    Task* awaited_ = nullptr;  ///< the last whose timeout was left to real time

    SortedTasks<&Task::number> spinners_;
    U64 last_spinner_ = 0;
    U64 children_ = 0;
};

}  // namespace countersign::sim
