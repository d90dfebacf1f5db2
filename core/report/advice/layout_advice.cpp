// Changes to a type, which its fields' accesses and its line use point to.

#include "report/layout/sizes.hpp"
#include "savings.hpp"
#include "support/lists.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace countersign::report {
namespace {

using Fields = std::vector<ObjectField>;

std::uint64_t bytes_of(const Fields& fields) {
    std::uint64_t sum = 0;
    for (const ObjectField& field : fields) sum += field.bytes;
    return sum;
}

/// Of a struct of these, from the most strictly aligned down.
std::uint64_t packed_bytes(const Fields& fields) {
    std::uint64_t alignment = 1;
    for (const ObjectField& field : fields) {
        const std::uint64_t divided = field.offset | field.bytes | sizeof(void*);
        alignment = std::max(alignment, divided & -divided);
    }
    return (bytes_of(fields) + alignment - 1) / alignment * alignment;
}

/// The lines that some fields of an element touch, on average over the addresses that an allocator gives.
struct TouchedLines {
    TouchedLines(const Fields& fields, std::uint64_t pitch, std::uint64_t line_bytes) {
        constexpr std::uint64_t elements = 16;
        constexpr std::uint64_t alignment = 16;
        const auto cases = static_cast<double>(elements * line_bytes) / alignment;
        for (std::uint64_t start = 0; start < line_bytes; start += alignment) {
            std::uint64_t swept_to = 0;
            for (std::uint64_t element = 0; element <= elements; ++element) {
                std::uint64_t visited_to = 0;
                for (const ObjectField& field : fields) {
                    const std::uint64_t at = start + element * pitch + field.offset;
                    const std::uint64_t first = at / line_bytes;
                    const std::uint64_t end = (at + field.bytes - 1) / line_bytes + 1;
                    const auto new_lines = [&](std::uint64_t& to) {
                        const std::uint64_t from = std::max(first, std::exchange(to, end));
                        return element == 0 ? 0 : static_cast<double>(end - std::min(from, end)) / cases;
                    };
                    swept += new_lines(swept_to);
                    visited += new_lines(visited_to);
                }
            }
        }
    }

    double swept = 0;
    double visited = 0;
};

class LayoutAdviser {
public:
    LayoutAdviser(const Run& run, const Subject& subject)
        : run_{run},
          subject_{subject},
          savings_{run, subject.counts},
          size_{subject.element_bytes.value_or(0)},
          links_{subject.node ? subject.node->bytes - std::min(subject.node->bytes, size_) : 0},
          bytes_{static_cast<double>(subject.bytes.value_or(0))},
          line_use_{subject.line_use.value_or(1)} {}

    std::vector<Proposal> proposals() {
        const Fields& all = subject_.element_fields;
        const bool is_flexible = std::ranges::count(all, 0U, &ObjectField::bytes) != 0;
        if (size_ == 0 || bytes_ <= 0 || is_flexible) return {};
        if (all.empty()) {
            propose_for_numbers();
        } else if (line_use_ < wasteful_line_use) {
            find_hot_fields();
            propose_split();
            propose_reordering();
            propose_closing_holes();
            propose_field_arrays();
        }
        return std::move(proposals_);
    }

private:
    static constexpr double wasteful_line_use = 0.85;

    /// Constructors and copies touch every field, so only what a field has beyond the coldest counts.
    void find_hot_fields() {
        constexpr double least_share_of_hottest = 0.1;
        const Fields& all = subject_.element_fields;
        const auto heat_of = [](const ObjectField& field) {
            return static_cast<double>(field.accesses) / std::ceil(static_cast<double>(field.bytes) / sizeof(void*));
        };
        const auto [coldest, hottest] = std::ranges::minmax(mapped(all, heat_of));
        const bool has_untouched_bytes = subject_.type.empty() && bytes_of(all) < size_;
        const double base = has_untouched_bytes || hottest < 2 * coldest ? 0 : coldest;
        for (const ObjectField& field : all)
            if (heat_of(field) - base >= least_share_of_hottest * (hottest - base)) hot_.push_back(field);
    }

    /// With a container's links, which every visit reads.
    [[nodiscard]] TouchedLines lines_of(Fields fields, std::uint64_t element_bytes) const {
        const std::uint64_t start = subject_.node ? subject_.node->offset : 0;
        for (ObjectField& field : fields) field.offset += start;
        if (start != 0) fields.insert(fields.begin(), {.bytes = start});
        return {fields, pitch_of(element_bytes), static_cast<std::uint64_t>(line_bytes_of(run_))};
    }

    [[nodiscard]] std::uint64_t pitch_of(std::uint64_t element_bytes) const {
        return subject_.has_nodes() ? heap_pitch_bytes(links_ + element_bytes) : links_ + element_bytes;
    }

    /// If the hot fields took `hot_bytes` at the start of an element of `element_bytes`.
    [[nodiscard]] Saving saving_with(std::uint64_t hot_bytes, std::uint64_t element_bytes) const {
        const TouchedLines now = lines_of(hot_, size_);
        const TouchedLines then = lines_of({{.bytes = hot_bytes}}, element_bytes);
        // No layout can do better than to use all of each line.
        const auto left = [&](double share) { return std::clamp(share, line_use_, 1.0); };
        return savings_.with_layout(subject_, {left(then.swept / now.swept), left(then.visited / now.visited),
                                               static_cast<double>(pitch_of(element_bytes)) / subject_.pitch_bytes()});
    }

    [[nodiscard]] std::string shrinking_to(std::uint64_t element_bytes) const {
        return shrinking_text(
            run_, bytes_, bytes_ * static_cast<double>(links_ + element_bytes) / static_cast<double>(links_ + size_));
    }

    [[nodiscard]] std::string hot_names() const {
        constexpr std::size_t most = 8;
        if (!subject_.type.empty())
            return listed(mapped(hot_, [](const ObjectField& field) { return '`' + field.name + '`'; }), most);
        return "bytes " + listed(mapped(hot_,
                                        [](const ObjectField& field) {
                                            return fmt::format("{}-{}", field.offset, field.offset + field.bytes - 1);
                                        }),
                                 most);
    }

    void add(Edit edit, std::string text, Saving saving) {
        proposals_.push_back({edit, std::move(text), saving, subject_.uses});
    }

    void propose_split() {
        // A node needs a way to the rest.
        const std::uint64_t new_size = packed_bytes(hot_) + (subject_.has_nodes() ? sizeof(void*) : 0);
        if (3 * new_size > 2 * size_) return;
        const bool is_one = hot_.size() == 1 && !subject_.type.empty();
        const std::string of_whole = subject_.type.empty() ? fmt::format("every {} bytes of {}", size_, subject_.name())
                                                           : fmt::format("{}'s {} bytes", subject_.name(), size_);
        const std::string edit = subject_.has_nodes() ? "move the rest to an array of its own, behind a pointer"
                                                      : fmt::format("split {} off into an array of {} own",
                                                                    is_one ? "it" : "them", is_one ? "its" : "their");
        add(Edit::split_fields,
            fmt::format("{} {} {} of {}, with most of the accesses: {}, and {}", hot_names(), is_one ? "is" : "are",
                        bytes_of(hot_), of_whole, edit, shrinking_to(new_size)),
            saving_with(new_size, new_size));
    }

    void propose_reordering() {
        const double now = lines_of(hot_, size_).visited;
        const double then = lines_of({{.bytes = packed_bytes(hot_)}}, size_).visited;
        constexpr double least_lines_spared = 0.4;
        if (now - then < least_lines_spared) return;
        add(Edit::reorder_fields,
            fmt::format("{} have most of the accesses to {}, and lie on {:.1f} cache lines of each element: put them "
                        "together at its start, and they lie on {:.1f}",
                        hot_names(), subject_.name(), now, then),
            saving_with(packed_bytes(hot_), size_));
    }

    void propose_closing_holes() {
        const Fields& all = subject_.element_fields;
        const std::uint64_t packed = packed_bytes(all);
        // Longer padding at the end comes from an alignment that was asked for.
        const bool is_aligned = all.back().offset + all.back().bytes + sizeof(void*) <= size_;
        if (subject_.type.empty() || is_aligned || 8 * packed > 7 * size_) return;
        add(Edit::close_holes,
            fmt::format("{} of {}'s {} bytes are padding: order its fields from the most strictly aligned down, and {}",
                        size_ - bytes_of(all), subject_.name(), size_, shrinking_to(packed)),
            saving_with(packed_bytes(hot_), packed));
    }

    /// Most fields are hot, but not in the same loops.
    void propose_field_arrays() {
        const double if_used_together =
            static_cast<double>(bytes_of(hot_)) / (lines_of(hot_, size_).swept * line_bytes_of(run_));
        constexpr double least_sequential_share = 0.75;
        if (subject_.has_nodes() || savings_.sequential_share() < least_sequential_share ||
            1.5 * line_use_ > if_used_together)
            return;
        add(Edit::field_arrays,
            fmt::format(
                "each loop over the {} of {} takes a few fields, and uses {:.0f}% of the bytes that it fetches: "
                "make the array of structs a struct of arrays, one for each field",
                format_bytes(bytes_), subject_.name(), 100 * line_use_),
            savings_.with_layout({.bytes = subject_.bytes}, {line_use_, line_use_, line_use_}));
    }

    void propose_for_numbers() {
        if (subject_.type.empty() || subject_.has_nodes()) return;
        const auto step = static_cast<double>(subject_.step_bytes.value_or(0));
        const double dense = static_cast<double>(size_) / std::min(step, line_bytes_of(run_));
        if (step >= 4 * static_cast<double>(size_) && line_use_ < 1.5 * dense) {
            const double span = static_cast<double>(size_) / step;
            return add(Edit::split_fields,
                       fmt::format("most accesses to {} are to one {} in every {} bytes: keep those in an array of "
                                   "their own, and {}",
                                   object_names(subject_.uses), subject_.name(), step,
                                   shrinking_text(run_, bytes_, bytes_ * span)),
                       savings_.with_layout(subject_, {dense, 1, span}));
        }
        if (size_ == sizeof(std::uint64_t))
            add(Edit::narrow_elements,
                fmt::format("each {} in {} takes 8 bytes: if 4 would hold its values, {}", subject_.name(),
                            object_names(subject_.uses), shrinking_text(run_, bytes_, bytes_ / 2)),
                savings_.with_layout(subject_, {0.5, 1, 0.5}));
    }

    const Run& run_;
    const Subject& subject_;
    Savings savings_;
    std::uint64_t size_;
    /// The rest of a container's node.
    std::uint64_t links_;
    double bytes_;
    double line_use_;
    Fields hot_;
    std::vector<Proposal> proposals_;
};

}  // namespace

std::vector<Proposal> layout_proposals(const Run& run, const Subject& subject) {
    return LayoutAdviser{run, subject}.proposals();
}

}  // namespace countersign::report
