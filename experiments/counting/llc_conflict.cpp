#include <countersign/counters.hpp>
#include "common/arena.hpp"
#include "common/findings.hpp"
#include "counting/kernels.hpp"
#include "support/files.hpp"
#include "support/statistics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace countersign::experiments {
namespace {

constexpr std::size_t huge_page_bytes = std::size_t{2} << 20U;
constexpr std::size_t largest_span_bytes = std::size_t{32} << 30U;

/// The most lines worth trying, and that memory allows.
std::size_t line_limit(const KernelInput& input, std::size_t stride_bytes) {
    std::size_t lines = largest_span_bytes / stride_bytes;
    if (const auto& llc = input.caches.llc) lines = std::min<std::size_t>(lines, 2 * llc->size_bytes / llc->line_bytes);
    // A simulator goes by addresses alone, so there no page need exist.
    if (input.simulated_pages) return lines;
    const std::size_t memory_bytes = input.whole("max_memory", std::size_t{16} << 20U, largest_span_bytes);
    return std::min(lines, memory_bytes / std::min(stride_bytes, huge_page_bytes));
}

class ConflictSearch {
public:
    explicit ConflictSearch(const KernelInput& input)
        : simulated_{input.simulated_pages.has_value()},
          event_{input.events.at(0)},
          stride_bytes_{input.whole("stride", 16, std::size_t{1} << 30U)},
          most_lines_{line_limit(input, stride_bytes_)},
          arena_{most_lines_ * stride_bytes_, huge_page_bytes},
          counters_{{event_}} {
        if (!simulated_) arena_.prefer_huge_pages();
    }

    /// Doubles until the lines miss, then bisects. Nothing if even the most lines do not.
    std::optional<std::size_t> smallest_missing_count() {
        std::size_t fitting = 0;
        std::size_t missing = 1;
        for (; !keeps_missing(missing); missing = std::min(2 * missing, most_lines_)) {
            if (missing == most_lines_) return std::nullopt;
            fitting = missing;
        }
        while (missing - fitting > 1) {
            const std::size_t middle = fitting + ((missing - fitting) / 2);
            (keeps_missing(middle) ? missing : fitting) = middle;
        }
        return missing;
    }

    [[nodiscard]] std::size_t stride_bytes() const { return stride_bytes_; }
    [[nodiscard]] std::size_t most_lines() const { return most_lines_; }
    [[nodiscard]] Quality quality() const { return quality_; }
    [[nodiscard]] Curve curve() const {
        Curve curve{.name = event_, .unit = "misses per pass", .parameter = "lines"};
        for (const auto& [lines, samples] : misses_per_pass_)
            curve.points.push_back({Value::of(median(samples), quality_), std::to_string(lines), samples});
        return curve;
    }

private:
    [[gnu::noinline]] static void walk(const std::byte* first, std::size_t lines, std::size_t stride_bytes,
                                       std::size_t passes) {
        for (std::size_t pass = 0; pass < passes; ++pass)
            for (std::size_t line = 0; line < lines; ++line) load(first + (line * stride_bytes));
    }

    double count_misses(std::size_t lines, std::size_t passes) {
        walk(arena_.data(), lines, stride_bytes_, 1);
        counters_.reset();
        walk(arena_.data(), lines, stride_bytes_, passes);
        const Value misses = counters_.read()[event_];
        if (!misses.value) throw Error{event_ + " was not counted: " + misses.reason, misses.remedy};
        quality_ = std::max(quality_, misses.quality);
        return *misses.value;
    }

    bool keeps_missing(std::size_t lines) {
        // Pages that were never written all share one frame.
        for (; !simulated_ && written_lines_ < lines; ++written_lines_)
            arena_.data()[written_lines_ * stride_bytes_] = std::byte{1};

        const std::size_t passes = std::clamp<std::size_t>(65536 / lines, 1, 64);
        std::vector<double>& samples = misses_per_pass_[lines];
        for (int trial = 0; trial < (simulated_ ? 1 : 7); ++trial) {
            // The difference drops what is paid once: our own stack and code, and the lines that they displace.
            const double shorter = count_misses(lines, passes);
            const double longer = count_misses(lines, 2 * passes);
            samples.push_back(std::max(0.0, longer - shorter) / static_cast<double>(passes));
        }
        // An overfull set misses at least once a pass, whatever its replacement policy.
        return median(samples) >= 0.75;
    }

    bool simulated_;
    std::string event_;
    std::size_t stride_bytes_;
    std::size_t most_lines_;
    Arena arena_;
    Counters counters_;
    std::size_t written_lines_ = 0;
    Quality quality_ = Quality::counted;
    std::map<std::size_t, std::vector<double>> misses_per_pass_;
};

bool has_huge_pages() {
    const std::string summary = read_file("/proc/self/smaps_rollup");
    constexpr std::string_view key = "AnonHugePages:";
    const std::size_t at = summary.find(key);
    return at != std::string::npos && std::stoull(summary.substr(at + key.size())) > 0;
}

std::vector<std::string> limits_of_model(const Caches& caches, Pages pages) {
    std::vector<std::string> limits{
        fmt::format("min_lines describes the model (LRU, no slices, {} pages), not this machine", name_of(pages))};
    if (!caches.l1d || !caches.l2 || !caches.llc) return limits;
    if (const auto ways = std::max(caches.l1d->ways, caches.l2->ways); ways > caches.llc->ways)
        limits.push_back(
            fmt::format("an inner level has {} ways to the last level's {}, so min_lines is never below {}", ways,
                        caches.llc->ways, ways + 1));
    return limits;
}

std::vector<std::string> limits_of_hardware() {
    return {
        has_huge_pages()
            ? "huge pages fix only the low 21 bits of a physical address, and under a hypervisor perhaps only 12"
            : "the kernel gave no huge pages, so the stride holds for virtual addresses only and min_lines is far "
              "above the ways; set /sys/kernel/mm/transparent_hugepage/enabled to madvise",
        "a real last level hashes addresses into slices, is not LRU and is shared, so min_lines varies between runs"};
}

}  // namespace

KernelOutput run_llc_conflict(const KernelInput& input) {
    if (input.events.size() != 1)
        throw Error{"llc-conflict searches with one event", "name one with -e, such as llc.misses"};
    ConflictSearch search{input};
    const std::optional<std::size_t> lines = search.smallest_missing_count();

    const std::string stride = format_size(search.stride_bytes());
    KernelOutput output;
    if (lines) {
        output.findings = {found("min_lines", static_cast<double>(*lines), "",
                                 high_if(input.simulated_pages.has_value()),
                                 fmt::format("that many lines, {} apart, cause {}", stride, input.events[0]))};
        output.findings[0].quality = search.quality();
    } else {
        output.findings = {inconclusive("min_lines", "",
                                        fmt::format("{} lines, the most that memory allows, did not miss; "
                                                    "use a smaller stride or raise max_memory",
                                                    search.most_lines()))};
    }
    output.curves = {search.curve()};
    output.caveats =
        input.simulated_pages ? limits_of_model(input.caches, *input.simulated_pages) : limits_of_hardware();
    return output;
}

}  // namespace countersign::experiments
