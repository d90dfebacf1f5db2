#include "modelled_machine.hpp"

#include <algorithm>
#include <numeric>

namespace countersign::experiments {
namespace {

class ModelledMachine final : public AccessTimer {
public:
    ModelledMachine(MachineModel model, std::size_t bytes, std::uint64_t seed)
        : model_{std::move(model)}, random_{seed}, frames_(bytes / page) {
        std::vector<std::size_t> all_frames(frames_.size() * 8);
        std::iota(all_frames.begin(), all_frames.end(), 1);
        std::ranges::shuffle(all_frames, random_);
        std::copy_n(all_frames.begin(), frames_.size(), frames_.begin());
        for (const ModelledLevel& level : model_.levels) tags_.emplace_back(level.sets * level.ways, 0);
    }

    [[nodiscard]] std::size_t page_bytes() const override { return page; }
    [[nodiscard]] std::size_t page_count() const override { return frames_.size(); }
    [[nodiscard]] double elapsed_seconds() const override { return elapsed_ns_ / 1e9; }
    double cycle_ns() override { return observed(1 + (has_sibling() ? model_.sibling->slowdown : 0), 16384); }

    double chase_ns(std::span<const std::size_t> offsets) override {
        const std::size_t laps = model_.random_replacement ? 8 : 1;
        for (std::size_t lap = 0; lap < laps; ++lap)
            for (const std::size_t offset : offsets) load(offset);
        // Alone, every lap is like the last. With a sibling, it matters how long a real timing lasts.
        const std::size_t real_loads = std::clamp<std::size_t>(8 * offsets.size(), 1024, 4096);
        const std::size_t loads = has_sibling() ? real_loads : std::min(offsets.size() * laps, real_loads);
        double cycles = 0;
        for (std::size_t done = 0; done < loads; ++done) cycles += load(offsets[done % offsets.size()]);
        return observed(cycles / static_cast<double>(loads), 4 * real_loads);
    }

    std::vector<double> settled_chase_ns(std::span<const std::size_t> offsets) override { return {chase_ns(offsets)}; }

    /// Under LRU all lines of a page fare alike, so only those that share the first line's sets are modelled.
    double revisit_ns(Page target, std::span<const Page> others, std::size_t /*line_bytes*/) override {
        const std::size_t step = model_.hashed_index || model_.random_replacement ? page / 8 : page;
        const auto mean_target_cycles = [&] {
            const std::size_t lines = model_.random_replacement ? 8 : 1;
            double cycles = 0;
            for (std::size_t line = 0; line < lines; ++line) cycles += load((target * page) + (line * step));
            return cycles / static_cast<double>(lines);
        };
        mean_target_cycles();
        for (int pass = 0; pass < 2; ++pass)
            for (const Page other : others)
                for (std::size_t offset = 0; offset < page; offset += step) load((other * page) + offset);
        const double walk_ns = 70.0 * static_cast<double>(others.size());
        elapsed_ns_ += walk_ns;
        if (has_sibling()) run_sibling(walk_ns / model_.cycle_ns);
        return observed(mean_target_cycles(), 16);
    }

private:
    static constexpr std::size_t page = 4096;

    [[nodiscard]] bool has_sibling() const {
        return model_.sibling && elapsed_seconds() < model_.sibling->ends_after_seconds;
    }

    double chance() { return static_cast<double>(random_() >> 11U) * 0x1p-53; }

    double observed(double cycles, std::size_t repeats) {
        if (chance() < model_.burst_chance) burst_left_ = 1 + (random_() % 6);
        double ns = cycles * model_.cycle_ns * (1 + (model_.jitter * chance()));
        if (burst_left_ > 0) {
            --burst_left_;
            ns *= 1 + (4 * chance());
        }
        elapsed_ns_ += ns * static_cast<double>(repeats);
        return ns;
    }

    bool hits(std::size_t level, std::size_t set, std::uint64_t tag) {
        const auto ways = static_cast<std::ptrdiff_t>(model_.levels[level].ways);
        const auto first = tags_[level].begin() + (static_cast<std::ptrdiff_t>(set) * ways);
        auto slot = std::find(first, first + ways, tag);
        const bool hit = slot != first + ways;
        if (model_.random_replacement) {
            if (!hit) first[static_cast<std::ptrdiff_t>(random_() % model_.levels[level].ways)] = tag;
            return hit;
        }
        if (!hit) --slot;
        std::copy_backward(first, slot, slot + 1);
        *first = tag;
        return hit;
    }

    double latency_of(std::size_t line, std::size_t flipped_bits) {
        for (std::size_t level = 0; level < model_.levels.size(); ++level)
            if (hits(level, (level == 0 ? line : line ^ flipped_bits) % model_.levels[level].sets, line))
                return model_.levels[level].cycles;
        return model_.memory_cycles;
    }

    void run_sibling(double cycles) {
        const Sibling& sibling = *model_.sibling;
        constexpr double spell_cycles = 100'000;
        spell_left_cycles_ -= cycles;
        if (spell_left_cycles_ < 0) {
            spell_left_cycles_ = spell_cycles * chance();
            sibling_rests_ = chance() < sibling.resting_share;
        }
        if (sibling_rests_) return;
        constexpr std::size_t first_line = std::size_t{1} << 40U;
        for (sibling_loads_due_ += cycles / sibling.cycles_per_load; sibling_loads_due_ >= 1; --sibling_loads_due_) {
            sibling_line_ = sibling.random_order ? random_() : sibling_line_ + 1;
            latency_of(first_line + (sibling_line_ % (sibling.bytes / model_.line_bytes)), 0);
        }
    }

    double load(std::size_t offset) {
        const std::size_t frame = frames_[offset / page];
        const double cycles = latency_of(((frame * page) + (offset % page)) / model_.line_bytes,
                                         model_.hashed_index ? (frame >> 9U) % 8 * (page / 8 / model_.line_bytes) : 0);
        if (has_sibling()) run_sibling(cycles);
        return cycles;
    }

    MachineModel model_;
    Random random_;
    std::vector<std::size_t> frames_;
    std::vector<std::vector<std::uint64_t>> tags_;
    std::size_t sibling_line_ = 0;
    double sibling_loads_due_ = 0;
    double spell_left_cycles_ = 0;
    bool sibling_rests_ = false;
    std::uint64_t burst_left_ = 0;
    double elapsed_ns_ = 0;
};

}  // namespace

std::unique_ptr<AccessTimer> modelled_machine(const MachineModel& model, std::size_t bytes, std::uint64_t seed) {
    return std::make_unique<ModelledMachine>(model, bytes, seed);
}

}  // namespace countersign::experiments
