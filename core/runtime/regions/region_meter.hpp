#pragma once

#include "region_file.hpp"
#include "region_table.hpp"
#include "runtime/counter_source.hpp"

#include <deque>
#include <string>
#include <vector>

namespace countersign {

/// Measures one thread's regions at one coverage. A begin takes its snapshot last and an end takes it first, so a
/// region contains none of the bookkeeping, and what it does contain is the same for every name.
class RegionMeter {
public:
    /// `inherited` names the regions that were open when this process was forked. Their ends are not mistakes.
    RegionMeter(RegionFile& file, std::shared_ptr<CounterSource> source, std::vector<std::string> inherited);
    /// Call once the markers lead to this meter.
    void calibrate();

    /// Runs `work` without the open regions counting it.
    void unnoticed(const std::function<void()>& work);
    [[nodiscard]] std::vector<std::string> open_names() const;

private:
    friend int do_marker(int action, const void* name, std::size_t name_bytes) noexcept;

    struct Clocks {
        std::uint64_t thread_ns = 0;
        std::uint64_t process_ns = 0;
    };
    /// A begin that awaits its end.
    struct Call {
        /// Null while this is spare.
        records::Region* region = nullptr;
        /// The call of the same region that this one is inside, or the next spare.
        Call* next = nullptr;
        std::uint32_t epoch = 0;
        bool clocked = false;
        Clocks clocks;
        /// The region's totals at the begin. The end adds to these, which overwrites what recursive calls added.
        std::uint64_t outermost_calls = 0;
        std::uint64_t inner_markers_base = 0;
        std::vector<Tally> base;
        std::vector<Tally> start;
    };

    /// Null for a name that is new.
    [[nodiscard]] records::Region* find(RegionName name) const;
    Call& push_call(records::Region& region);
    const Call& pop_call(records::Region& region);
    void begin(RegionName name, bool scoped);
    void end(RegionName name, bool scoped);

    template <class Record>
    Record& add_record(std::size_t bytes);
    records::Region& add_region(std::string_view name);
    [[gnu::noinline]] records::Region& prepare_begin(records::Region* region, std::string_view name);
    void add_spare_call();
    /// Tells a backend that attributes counts that the region begins or ends.
    [[gnu::noinline]] void announce(records::Region& region, bool begins);
    [[gnu::noinline]] void restart(Call& call);
    [[gnu::noinline]] void end_unopened(records::Region* region, std::string_view name);
    [[gnu::noinline]] void lose(records::Region& region);
    [[gnu::noinline]] void start_clocks(Call& call);
    [[gnu::noinline]] void compare_threads(records::Region& region, const Clocks& at_begin);
    [[nodiscard]] static Clocks read_clocks();

    std::shared_ptr<CounterSource> source_;
    std::size_t counters_;
    std::vector<Tally> now_;
    /// What `unnoticed` work has counted.
    std::vector<Tally> hidden_;
    /// Begins and ends so far.
    std::uint64_t markers_ = 0;
    std::size_t open_calls_ = 0;
    Call* spare_calls_ = nullptr;
    /// Most ends are of this one, which saves hashing their name.
    records::Region* last_begun_ = nullptr;
    RegionTable table_;
    std::vector<records::Region*> scopes_;
    bool watches_threads_ = false;
    bool announces_ = false;

    RegionFile& file_;
    std::uint32_t number_;
    records::Meter& record_;
    std::deque<Call> calls_;
    std::vector<std::string> inherited_;
    bool problem_recorded_ = false;
};

}  // namespace countersign
