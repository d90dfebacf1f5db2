#pragma once

// Advice starts from uses: what one of the user's lines counted on one object. The waiting of each use goes to at most
// one piece. Loops come first (loop_advice.cpp), then each type's layout or else the ways in which it is walked
// (layout_advice.cpp, walk_advice.cpp), and last what is left for the whole program (advice.cpp). savings.hpp says what
// each would gain.

#include <countersign/advice.hpp>
#include <countersign/hotspots.hpp>

namespace countersign::report {

struct Use {
    const CallFrame* frame = nullptr;
    /// Null for memory that has no name.
    const DataObject* object = nullptr;
    /// 0 unless the line's own instructions take such steps.
    std::int64_t stride_bytes = 0;
    Counts counts;
};

/// Heaviest first.
using Uses = std::vector<const Use*>;

/// Heaviest first. An object's light uses are joined, and what no line of the user's led to is left out.
[[nodiscard]] std::vector<Use> uses_of(const Run& run);
[[nodiscard]] Counts counts_of(const Uses& uses);
/// Each once, heaviest first.
[[nodiscard]] std::vector<const DataObject*> objects_of(const Uses& uses);

/// The objects that one change of a type would alter, as one.
struct Subject : ObjectLayout {
    explicit Subject(Uses of);

    /// From one element to the next in memory; 0 if that is not known.
    [[nodiscard]] double pitch_bytes() const;
    /// Whether each element has a block of its own.
    [[nodiscard]] bool has_nodes() const;
    /// "`particle`", or else the objects' names.
    [[nodiscard]] std::string name() const;

    Uses uses;
    Counts counts;
};

/// Cycles that a change would no longer wait.
struct Saving {
    double for_data = 0;
    double for_tlb = 0;

    [[nodiscard]] double cycles() const { return for_data + for_tlb; }
};

struct Proposal {
    Edit edit;
    std::string text;
    Saving saving;
    Uses uses;
};

/// "a, b and 2 more".
[[nodiscard]] std::string listed(std::vector<std::string> names, std::size_t most = 3);
[[nodiscard]] std::string object_names(const Uses& uses);

/// Each takes the uses that it proposes something for out of `uses`.
[[nodiscard]] std::vector<Proposal> loop_proposals(const Run& run, Uses& uses);
/// Alternatives, each for all of the subject's uses.
[[nodiscard]] std::vector<Proposal> layout_proposals(const Run& run, const Subject& subject);
/// At most one for each way in which it is walked.
[[nodiscard]] std::vector<Proposal> walk_proposals(const Run& run, const Subject& subject);

}  // namespace countersign::report
