#pragma once

#include "counter_page.hpp"
#include "groups.hpp"
#include "guest_event.hpp"
#include "support/pmus.hpp"

#include <algorithm>

namespace countersign::perf {

/// One group, running for one thread of the program that reads it.
class RunningGroup {
public:
    /// `timed` says which counters an earlier group of this thread has already given a time enabled, as happens to
    /// generic events on a hybrid CPU. Stops at a member that the kernel refuses, with `errno` set.
    RunningGroup(const Group& group, pid_t thread, std::vector<bool>& timed) {
        // A thread's software events are enabled for exactly its CPU time, so beside one the task clock needs no event.
        const auto events = static_cast<std::size_t>(std::ssize(group) - std::ranges::count_if(group, is_task_clock));
        const std::size_t opened = events > 0 ? events : group.size();
        // The kernel allocates memory for a group's reply, which a lone event can do without.
        const bool alone = opened == 1;
        reply_bytes_ = (alone ? 4 : 3 + 2 * opened) * sizeof(std::uint64_t);
        id_word_ = alone ? 3 : 4;

        events_.reserve(opened);
        for (const Member& member : group) {
            Slot slot{member.counter, enabled_word, timed[member.counter] ? 0 : UINT64_MAX};
            if (events == 0 || !is_task_clock(member)) {
                slot.count_word = alone ? 0 : 3 + 2 * events_.size();
                if (!open(member, thread, alone)) return;
            }
            slots_.push_back(slot);
            timed[member.counter] = true;
        }
    }
    /// Null if the whole group is open.
    [[nodiscard]] const Member* refused() const { return refused_; }

    /// Only for hardware events.
    void map_pages() {
        for (const GuestEvent& event : events_)
            if (!pages_.emplace_back(event.descriptor())) return pages_.clear();
    }

    [[nodiscard]] bool has_pages() const { return !pages_.empty(); }
    /// Sets the group's counters in `totals` without a system call; false if the kernel does not allow that just now.
    [[gnu::always_inline]] bool read_pages(Tally* totals) const noexcept {
        const Slot* slot = slots_.data();
        for (const CounterPage& page : pages_)
            if (!page.read(totals[slot++->counter])) return false;
        return true;
    }

    /// Sets the group's counters in `totals`, or adds to them.
    template <bool Adding>
    [[gnu::always_inline]] bool read(Tally* totals) const noexcept {
        // A group's reply is its size, the two times, and each member's count and id. A lone event's is its count, the
        // times and its id.
        std::array<std::uint64_t, 3 + 2 * GroupReading::most_members> reply;
        // A pinned group that lost the PMU reads as empty. The id shows that the descriptor is still this group's.
        if (read_leader(leader_, reply.data(), reply_bytes_) != static_cast<ssize_t>(reply_bytes_)) return false;
        if (reply[id_word_] != leader_id_) return false;
        for (const Slot& slot : slots_) {
            const Tally tally{reply[slot.count_word], reply[enabled_word] & slot.enabled_mask, reply[running_word]};
            if constexpr (Adding)
                totals[slot.counter] += tally;
            else
                totals[slot.counter] = tally;
        }
        return true;
    }

private:
    static constexpr std::size_t enabled_word = 1;
    static constexpr std::size_t running_word = 2;

    struct Slot {
        std::size_t counter;
        /// Where in the reply its count is.
        std::size_t count_word;
        std::uint64_t enabled_mask;
    };

    static bool is_task_clock(const Member& member) {
        return member.attributes.type == PERF_TYPE_SOFTWARE && member.attributes.config == PERF_COUNT_SW_TASK_CLOCK;
    }

    bool open(const Member& member, pid_t thread, bool alone) {
        perf_event_attr attributes = member.attributes;
        if (alone) attributes.read_format &= ~std::uint64_t{PERF_FORMAT_GROUP};
        GuestEvent event{open_event(attributes, thread, -1, leader_)};
        if (!event) {
            refused_ = &member;
            return false;
        }
        events_.push_back(std::move(event));
        leader_ = events_.front().descriptor();
        leader_id_ = events_.front().id();
        return true;
    }

    std::vector<CounterPage> pages_;
    std::vector<Slot> slots_;
    int leader_ = -1;
    std::uint64_t leader_id_ = 0;
    std::size_t reply_bytes_ = 0;
    std::size_t id_word_ = 0;
    std::vector<GuestEvent> events_;
    const Member* refused_ = nullptr;
};

}  // namespace countersign::perf
