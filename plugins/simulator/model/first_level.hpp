#pragma once

#include "causes.hpp"
#include "model/vector/vector.hpp"

#include <optional>

namespace countersign::sim {

struct FirstLevelResult {
    Requests misses;
    Counts counts{};  ///< what the entries carry
};

/// One thread's L1i and L1d. It shares no state with the lower levels, so it may run ahead of them on another core.
/// What HintedFirstLevel cannot model is done here, one entry at a time.
class FirstLevel {
public:
    explicit FirstLevel(const ModelConfig& config)
        : code_{config.l1i, {config.l1i.line_shift()}},
          data_{config.l1d, {config.l1d.line_shift()}},
          data_shift_{config.l1d.line_shift()} {
        if (config.find_causes) causes_.emplace(config.l1d);
        if (config.use_vectors && HintedFirstLevel::can_model(config.l1i, config.l1d))
            hinted_.emplace(config.l1i, config.l1d, causes_ ? &*causes_ : nullptr);
    }

    void run(Trace trace, FirstLevelResult& result) {
        auto& [misses, counts] = result;
        misses.size = 0;
        counts = {};
        U32 position = 0;
        if (hinted_) {
            position = hinted_->run(trace, misses, counts);
            if (position == trace.size) return;
            hinted_->hand_over(code_, data_);
            hinted_.reset();
        } else {
            Counts tallied{};  // which can stay in registers
            for (U32 i = 0; i < trace.size; ++i)
                tally(trace.entries[i], [&](Counter counter, U64 amount) { tallied[counter] += amount; });
            counts = tallied;
        }
        for (; position < trace.size; ++position) take(trace.entries[position], position, misses);
    }

private:
    void take(Entry step, U32 position, Requests& misses) {
        U64 address = entry::address_of(step);
        const Kind kind = entry::kind_of(step);
        if (kind == Kind::flush) {
            code_.evict(address);
            data_.evict(address);
            if (causes_) causes_->flush(address >> data_shift_);
        }
        if (kind == Kind::fetch || skips_l1(kind)) {
            if (kind != Kind::fetch || !code_.touch(address)) misses.push(Request::of(step, address, position));
            return;
        }
        for (; address <= entry::last_address_of(step); address = ((address >> data_shift_) + 1) << data_shift_) {
            Request request = Request::of(step, address, position);
            if (causes_) request.what.set(causes_->take(address >> data_shift_));
            if (!data_.touch(address)) misses.push(request);
        }
    }

    LruCache code_;
    LruCache data_;
    unsigned data_shift_;
    std::optional<CauseFinder> causes_;
    std::optional<HintedFirstLevel> hinted_;
};

}  // namespace countersign::sim
