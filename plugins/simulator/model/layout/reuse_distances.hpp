#pragma once

#include "model/config.hpp"

namespace countersign::sim {

/// The cache sizes of a miss curve: four to each doubling.
namespace reuse_class {
inline constexpr U32 first_use = 112;
inline constexpr U32 count = first_use + 1;
inline constexpr unsigned least_shift = 11;

constexpr U64 bytes_of(U32 number) { return U64{5 + number % 4} << (least_shift + number / 4); }
/// The smallest that holds so many bytes.
constexpr U32 holding(U64 bytes) {
    const U64 last = std::clamp(bytes, bytes_of(0), bytes_of(first_use - 1)) - 1;
    const auto shift = static_cast<U32>(std::bit_width(last)) - 3;
    return (shift - least_shift) * 4 + static_cast<U32>(last >> shift) - 4;
}
}  // namespace reuse_class

/// Marks positions, and counts the marks after any of them, in a tree of running sums.
class MarkCounter {
public:
    explicit MarkCounter(U64 positions) : words_{positions / 64 + 1} {
        for (U64 below = words_.size(); below > 1; below = (below + fan - 1) / fan)
            levels_[depth_++] = Array<Node>{below / fan + 1};
    }

    /// Returns how many later positions were marked before.
    U64 mark(U64 position) {
        U64& word = words_[position / 64];
        auto later = static_cast<U64>(std::popcount(word >> position % 64));
        word |= U64{1} << position % 64;
        position /= 64;
        for (U32 level = 0; level < depth_; ++level, position /= fan) {
            Node& node = levels_[level][position / fan];
            const auto child = static_cast<U32>(position % fan);
            later += node[child];
            for (U32 earlier = 0; earlier < fan; ++earlier) node[earlier] += earlier < child ? 1 : 0;
        }
        return later;
    }

    [[nodiscard]] bool is_marked(U64 position) const { return (words_[position / 64] >> position % 64 & 1) != 0; }

    void clear() {
        std::ranges::fill(words_, 0);
        for (const Array<Node>& level : levels_) std::ranges::fill(level, Node{});
    }

private:
    static constexpr U32 fan = 16;
    /// For each child, the marks in the children after it.
    using Node = std::array<U32, fan>;

    Array<U64> words_;
    std::array<Array<Node>, 7> levels_;
    U32 depth_ = 0;
};

/// Finds how large a fully associative LRU cache must be to still hold a line when it is next used.
///
/// Lines queue in the order of their uses, and a use marks the line's earlier place as a hole. The places after it that
/// are no holes are the other lines used since. As more lines or uses are seen, only every second, fourth and so on is
/// kept, and stands for that many. They are chosen evenly within each group of neighbours, so an array's size comes out
/// right.
class ReuseDistances {
public:
    ReuseDistances(unsigned line_shift, bool may_sample) : line_shift_{line_shift}, may_sample_{may_sample} {}

    [[nodiscard]] bool keeps(U64 address) const { return keeps_line(address >> line_shift_); }
    /// How many lines each that is kept stands for.
    [[nodiscard]] U32 weight() const { return U32{1} << halvings_; }

    /// Call this before each series of at most so many uses. It may change which lines are kept.
    void make_room(U64 uses) {
        const bool is_costly = lines_ > most_lines || (lines_ > least_lines && uses_ > most_uses);
        const bool halves = may_sample_ && is_costly && weight() < group_lines;
        if (!halves && end_ + uses <= queue_.size()) return;
        if (halves) ++halvings_, uses_ = 0;
        const U64 end = std::exchange(end_, 1);
        for (U64 place = 1; place < end; ++place)
            if (!holes_.is_marked(place) && keeps_line(queue_[place])) enqueue(queue_[place]);
        lines_ = end_ - 1;
        const U64 room = queue_.size();
        queue_.reserve(2 * end_ + uses);
        if (queue_.size() == room) return holes_.clear();
        holes_ = MarkCounter{queue_.size()};
    }

    /// Uses a line that it keeps, and returns a `reuse_class`.
    U32 take(U64 address) {
        ++uses_;
        const U64 place = enqueue(address >> line_shift_);
        if (place == 0) {
            ++lines_;
            return reuse_class::first_use;
        }
        return reuse_class::holding((end_ - 1 - place - holes_.mark(place)) << halvings_ << line_shift_);
    }

private:
    static constexpr U64 most_lines = 16384;
    static constexpr U64 least_lines = 2048;
    static constexpr U64 most_uses = 500'000;
    static constexpr U64 group_lines = 32;
    static constexpr U64 record_lines = 256;

    [[nodiscard]] bool keeps_line(U64 line) const {
        // Steps of 13 spread any stride over the group.
        const U64 rank = (line * 13 + (mixed(mixed(0, line / group_lines), 0) >> 59)) % group_lines;
        return rank << halvings_ < group_lines;
    }

    /// Returns its earlier place, or 0.
    U64 enqueue(U64 line) {
        queue_[end_] = line;
        return std::exchange(places_[line / record_lines][line % record_lines], static_cast<U32>(end_++));
    }

    unsigned line_shift_;
    bool may_sample_;
    unsigned halvings_ = 0;
    U64 lines_ = 0;
    U64 uses_ = 0;  ///< at this rate
    U64 end_ = 1;
    Array<U64> queue_;
    MarkCounter holes_{0};
    RecordMap<std::array<U32, record_lines>> places_;
};

}  // namespace countersign::sim
