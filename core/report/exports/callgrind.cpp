#include <countersign/hotspots.hpp>
#include <countersign/report.hpp>
#include "paths.hpp"
#include "run/paths/call_graph.hpp"
#include "support/numbering.hpp"
#include "support/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <unordered_map>

namespace countersign {
namespace {

/// Callgrind's events are letters and digits: "l1d.load_misses" becomes "L1dLoadMisses".
std::string callgrind_event(const std::string& event) {
    std::string name;
    bool starts_word = true;
    for (const unsigned char letter : event) {
        if (std::isalnum(letter) != 0) name += static_cast<char>(starts_word ? std::toupper(letter) : letter);
        starts_word = std::isalnum(letter) == 0;
    }
    return name;
}

std::string callgrind_header(const Run& run, const std::vector<std::string>& events) {
    std::string text = "# callgrind format\nversion: 1\ncreator: countersign\n";
    text += "cmd: " + printable(shell_words(run.command)) + '\n';
    for (const std::string& note : report::export_notes(run)) text += "desc: " + note + '\n';
    text += "desc: Calls: not counted, and each shown as one\npositions: line\n";
    for (const std::string& event : events)
        text += fmt::format("event: {} : {}\n", callgrind_event(event), printable(event));
    text += "events:";
    for (const std::string& event : events) text += ' ' + callgrind_event(event);
    return text + "\n\n";
}

/// Spells modules, files or functions. Numbering them also keeps one that begins with "(1)" from being misread.
class CallgrindNames {
public:
    std::string operator()(std::string_view name) {
        const auto [entry, is_new] = numbers_.try_emplace(name, numbers_.size() + 1);
        if (!is_new) return fmt::format("({})", entry->second);
        return fmt::format("({}) {}", entry->second, name.empty() ? "???" : printable(name));
    }

private:
    std::unordered_map<std::string_view, std::size_t> numbers_;
};

/// Counts of each event, by a frame and the frame that it calls, if any.
class CallgrindCosts {
public:
    CallgrindCosts(const CallPaths& paths, std::vector<std::int64_t> counts, std::size_t events) : events_{events} {
        const std::vector<PathEnds> ends = ends_of(paths);
        const PathFunctions functions{paths};
        const auto counts_of = [&](std::size_t path) { return std::span{counts}.subspan(path * events, events); };
        const auto site_of = [&](std::size_t path) { return paths.tree[ends[path].site].frame; };
        for (std::size_t path = 0; path < ends.size(); ++path)
            if (std::ranges::any_of(counts_of(path), std::identity{}))
                add(counts_of(path), sums_of({site_of(path), 0}));
        for (std::size_t path = ends.size(); path-- > 0;) {
            const auto [caller, frame] = paths.tree[path];
            if (!caller) continue;
            add(counts_of(path), counts_of(*caller));
            if (ends[path].site != path) continue;
            // Readers add up the calls to a function, so one back into it must cost nothing.
            const std::span sums = sums_of({site_of(*caller), frame + 1});
            if (functions.is_first_entry[path]) add(counts_of(path), sums);
        }
    }

    /// Calls `visit(frame, callee, counts)`.
    template <class Visit>
    void for_each(const Visit& visit) const {
        for (std::uint32_t i = 0; i < keys_.size(); ++i) {
            const auto [frame, callee_plus_one] = keys_.key(i);
            visit(frame, callee_plus_one != 0 ? std::optional{callee_plus_one - 1} : std::nullopt,
                  std::span{sums_}.subspan(i * events_, events_));
        }
    }

    static void add(std::span<const std::int64_t> counts, std::span<std::int64_t> sums) {
        std::ranges::transform(counts, sums, sums.begin(), std::plus{});
    }

private:
    std::span<std::int64_t> sums_of(const Numbering<2>::Key& key) {
        const std::size_t index = keys_(key);
        sums_.resize(keys_.size() * events_);
        return std::span{sums_}.subspan(index * events_, events_);
    }

    std::size_t events_;
    Numbering<2> keys_;
    std::vector<std::int64_t> sums_;
};

}  // namespace

std::string report_callgrind(const Run& run) {
    const report::ExportedPaths paths{run, "in Callgrind's format"};
    const std::vector<std::string> events = recorded_events(run);
    std::string text = callgrind_header(run, events);
    const auto out = std::back_inserter(text);
    CallgrindNames modules;
    CallgrindNames files;
    CallgrindNames functions;
    std::vector<std::int64_t> totals(events.size());
    const auto write = [&](std::uint32_t frame, std::optional<std::uint32_t> callee,
                           std::span<const std::int64_t> counts) {
        const CallFrame& at = paths->frames[frame];
        fmt::format_to(out, "ob={}\nfl={}\nfn={}\n", modules(at.module), files(at.file), functions(at.function));
        if (callee) {
            const CallFrame& to = paths->frames[*callee];
            fmt::format_to(out, "cob={}\ncfi={}\ncfn={}\ncalls=1 {}\n", modules(to.module), files(to.file),
                           functions(to.function), to.line);
        } else {
            CallgrindCosts::add(counts, totals);
        }
        fmt::format_to(out, "{} {}\n", at.line, fmt::join(counts, " "));
    };
    CallgrindCosts{*paths, paths.counts(events), events.size()}.for_each(write);
    return text + fmt::format("totals: {}\n", fmt::join(totals, " "));
}

}  // namespace countersign
