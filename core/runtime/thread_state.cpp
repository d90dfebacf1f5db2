#include "thread_state.hpp"

#include "runtime/session/session.hpp"
#include "unseen.hpp"

namespace countersign {
namespace {

COUNTERSIGN_THREAD_LOCAL const ThreadState* state_before_fork = nullptr;
// A key rather than a thread_local object: its destructor runs after those of the program, which may mark regions.
pthread_key_t thread_exit_key;
std::atomic<std::uint64_t> last_identity = 0;

COUNTERSIGN_UNSEEN void on_thread_exit(void* state) {
    const simulation::Paused paused;
    const CallGuard guard;
    state_of_thread = nullptr;
    delete static_cast<ThreadState*>(state);
}

COUNTERSIGN_UNSEEN void before_fork() {
    const simulation::Paused paused;
    if (!thread_is_busy) setup_mutex().lock();
}

COUNTERSIGN_UNSEEN void after_fork_in_parent() {
    const simulation::Paused paused;
    if (!thread_is_busy) setup_mutex().unlock();
}

COUNTERSIGN_UNSEEN void after_fork_in_child() {
    const simulation::Paused paused;
    // A backend's own fork, to try something out, leads to no marker.
    if (thread_is_busy) return;
    // The lock belongs to a thread id that the child does not have, so it cannot be unlocked.
    new (&setup_mutex()) std::recursive_mutex;
    if (state_of_thread != nullptr) state_before_fork = std::exchange(state_of_thread, nullptr);
    ::pthread_setspecific(thread_exit_key, nullptr);
    if (Session* session = Session::current()) session->leave_file_to_parent();
}

}  // namespace

void ThreadState::follow_threads_and_forks() noexcept {
    ::pthread_key_create(&thread_exit_key, on_thread_exit);
    ::pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

ThreadState::ThreadState() : identity_{++last_identity}, forked_from_{state_before_fork} {}

ThreadState& ThreadState::create() {
    state_of_thread = new ThreadState;
    ::pthread_setspecific(thread_exit_key, state_of_thread);
    return *state_of_thread;
}

const std::shared_ptr<CounterSource>& ThreadState::session_source(Coverage coverage) {
    std::shared_ptr<CounterSource>& source = of(coverage).source;
    if (!source) source = std::make_shared<CounterSource>(Session::current()->backend_plan(), coverage);
    return source;
}

RegionMeter& ThreadState::open_meter(Coverage coverage) {
    const auto open = [&] {
        const ThreadState* ancestor = forked_from_;
        while (ancestor != nullptr && ancestor->meter(coverage) == nullptr) ancestor = ancestor->forked_from_;
        RegionFile& file = Session::current()->file();
        of(coverage).meter = std::make_unique<RegionMeter>(
            file, session_source(coverage),
            ancestor == nullptr ? std::vector<std::string>{} : ancestor->meter(coverage)->open_names());
        meter(coverage)->calibrate();
    };
    if (RegionMeter* other = meter(coverage == Coverage::thread ? Coverage::process : Coverage::thread))
        other->unnoticed(open);
    else
        open();
    return *meter(coverage);
}

}  // namespace countersign
