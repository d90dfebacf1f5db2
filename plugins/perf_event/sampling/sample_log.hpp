#pragma once

#include "mapped_files.hpp"
#include "sample_rows.hpp"

#include <linux/perf_event.h>

#include <deque>
#include <map>
#include <set>
#include <string_view>

namespace countersign::perf {

/// Turns the kernel's records into a profile, following each process's mappings through `fork`, `exec` and `dlopen`.
class SampleLog {
public:
    /// Every event must have this `sample_type`, and `sample_id_all`.
    static constexpr std::uint64_t sample_type =
        PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
    /// One that has stacks has these too, as in `SampledStack`.
    static constexpr std::uint64_t stack_sample_type =
        PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;

    struct Source {
        std::size_t counter = 0;
        /// False for an event that is there only for its stacks.
        bool counts = true;
        bool has_stacks = false;
    };

    struct Totals {
        /// Both by counter. An exact sample is one whose address the CPU vouches for.
        std::vector<std::uint64_t> samples;
        std::vector<std::uint64_t> exact_samples;
        std::uint64_t lost = 0;
        /// Those whose own stack was lost; known after `profile`.
        std::uint64_t with_borrowed_stack = 0;
        /// The counters that the kernel stopped for a while, because they interrupted too often.
        std::set<std::size_t> throttled;
    };

    /// `region` is the one whose markers send a RegionSignal.
    explicit SampleLog(std::size_t counters, std::optional<std::string> region = {});

    /// Says what the event with this kernel id samples.
    void add_event(std::uint64_t id, Source source) { sources_[id] = source; }
    /// Takes whole records, end to end.
    void add(std::string records);
    /// Call after each pass over all CPUs. Applies, in order of time, the records that no later one can precede.
    void end_round();

    [[nodiscard]] const Totals& totals() const { return totals_; }
    /// The counts are numbers of samples.
    [[nodiscard]] Profile profile();

private:
    struct Mapping {
        std::uint64_t end = 0;
        std::uint64_t file_offset = 0;
        std::uint32_t module = 0;
        /// `global` for a file and the zero-filled memory that continues it.
        ObjectKind kind = ObjectKind::heap;
        bool is_writable_file = false;
        bool is_code = false;
    };
    struct Process {
        /// By first address.
        std::map<std::uint64_t, Mapping> mappings;
        std::int64_t threads = 1;
        /// How often the region is open, by thread; 0 stands for all.
        std::map<std::uint32_t, std::uint64_t> region_depths;
    };
    struct Pending {
        std::uint64_t time;
        std::string_view record;
    };

    void apply(std::string_view record);
    void apply_sample(std::string_view record);
    void apply_mapping(std::string_view record);
    /// Nothing unless the record is of a file's mapping.
    std::optional<std::uint32_t> file_in(std::string_view record);
    SampleRows::Call call_in(const Process& process, std::string_view stack_record, bool in_kernel);
    std::optional<std::uint32_t> object_at(const Process& process, std::uint64_t address);

    std::optional<std::string> region_;
    std::map<std::uint64_t, Source> sources_;
    /// What `pending_` points into. The first `settled_buffers_` are from earlier rounds.
    std::deque<std::string> buffers_;
    std::size_t settled_buffers_ = 0;
    std::vector<Pending> pending_;
    std::uint64_t settled_time_ = 0;

    std::map<std::uint32_t, Process> processes_;
    MappedFiles files_;
    std::map<std::pair<ObjectKind, ModuleAddress>, std::uint32_t> objects_;
    SampleRows rows_{{files_.named(module_name::omitted_calls)}};
    Totals totals_;
};

}  // namespace countersign::perf
