#include "pinned_counters.hpp"

#include "runtime/unseen.hpp"
#include "session.hpp"

#include <utility>

namespace countersign {
namespace {

/// Each with the process that opened it. Null until there is one, and never destroyed.
std::map<Snapshotter*, pid_t>* open_pinned = nullptr;

void save_totals(Snapshotter& snapshotter) noexcept {
    try {
        const std::size_t counters = Session::current()->setup().plan.counters.size();
        auto& record = Session::current()->file().add<records::Held>(records::Held::size(counters));
        if (snapshotter.read_with_times({record.tallies(), counters}))
            record.kind.store(records::Kind::held, std::memory_order_release);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): `stat` finds that time uncounted, and says so
    }
}

/// Runs after the program's exit handlers. The counters stay open, as other threads may still be reading them.
[[gnu::destructor]] COUNTERSIGN_UNSEEN void save_totals_at_exit() {
    if (open_pinned == nullptr) return;
    const std::scoped_lock lock{setup_mutex()};
    for (const auto& [snapshotter, process] : std::exchange(*open_pinned, {}))
        if (process == ::getpid()) save_totals(*snapshotter);
}

}  // namespace

void note_opened(Snapshotter& snapshotter, const BackendPlan& backend_plan) noexcept {
    Session* session = Session::current();
    if (session == nullptr || !snapshotter.is_pinned()) return;
    try {
        const std::scoped_lock lock{setup_mutex()};
        session->file().note_pinned_counters();
        if (&backend_plan != session->backend_plan().get()) return;
        if (open_pinned == nullptr) open_pinned = new std::map<Snapshotter*, pid_t>;
        (*open_pinned)[&snapshotter] = ::getpid();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): `stat` reports a process without a region file
    }
}

void note_closing(Snapshotter& snapshotter) noexcept {
    if (!snapshotter.is_pinned()) return;
    const std::scoped_lock lock{setup_mutex()};
    if (open_pinned != nullptr && open_pinned->erase(&snapshotter) != 0) save_totals(snapshotter);
}

}  // namespace countersign
