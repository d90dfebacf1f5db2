#pragma once

// To add an analysis of the trace, derive from Analysis in one file, and add its start function to main.cpp's list.

#include "exchange.hpp"
#include "model/timing/timer.hpp"

#include <span>

namespace countersign::sim {

/// A data object.
using ObjectId = U32;
inline constexpr ObjectId unknown_object = 0;
struct Segment;

/// What the program did that no entry of the trace shows.
struct Change {
    enum class Kind : U8 {
        add_block,  ///< right after the return of the call that allocated it
        remove_block,
        add_mapping,
        set_range,
        jump,           ///< of the stack pointer, to `start`
        begin_handler,  ///< on the stack at `size`; it interrupts the site `object`, whose stack is at `start`
        end_thread,
        begin_region,  ///< numbered `object`; `size` is 1 if it covers the whole process
        end_region,
        name_region
    };

    Kind kind;
    U64 start;
    U64 size = 0;
    ObjectId object = unknown_object;
    U32 position = 0;  ///< in the trace: it applies from this entry on
    const Segment* segment = nullptr;
};

/// Which entries of a trace have their site.
enum class Sites : U8 { none, of_data, of_all };

class Analysis {
public:
    [[nodiscard]] virtual Sites needed_sites() const = 0;
    /// Takes each trace in turn, right after `model` has run it and while that holds each level's misses. `changes` are
    /// in the order of their positions. It may be called on the model's thread, which must not use Valgrind's services.
    virtual void take(Trace trace, const Hierarchy& model, const Charges& charges, std::span<const Change> changes) = 0;
    /// Hands on its findings, as the program ends or execs.
    virtual void save() = 0;
    /// Drops its findings, after `save` and in a forked child, so that nothing is reported twice.
    virtual void forget() = 0;
};

/// Returns null if this run has no use for the analysis.
using StartAnalysis = Analysis* (*)();

}  // namespace countersign::sim
