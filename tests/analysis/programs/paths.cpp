// Reaches its sweeps in every way that a call stack can be left or entered. In a 32 KiB cache each misses 4,096 times.
#include <alloca.h>
#include <ucontext.h>

#include <array>
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <string_view>
#include <thread>

// NOLINTBEGIN(*-no-recursion,cert-err52-cpp,*-signal-handler)
#define CALLED extern "C" [[gnu::noinline]]
/// Keeps the call before it from being a jump.
#define GO_ON asm volatile("")

namespace {
alignas(64) std::array<volatile char, 1 << 18> data;
volatile int always = 1;
sigjmp_buf landing;
ucontext_t scheduler;
std::array<ucontext_t, 2> coroutines;
}  // namespace

extern "C" [[gnu::always_inline]] inline void sweep() {
    for (std::size_t i = 0; i < data.size(); i += 64) always = data[i] | 1;
}

CALLED void work() { sweep(); }

CALLED void thrower() {
    if (always != 0) throw 1;
}
CALLED void passer() {
    thrower();
    GO_ON;
}
CALLED void catcher() {
    try {
        passer();
    } catch (int) {
        sweep();
    }
    work();
    GO_ON;
}

CALLED void leaper(int depth) {
    if (depth > 0) leaper(depth - 1);
    if (always != 0) siglongjmp(landing, 1);
}
CALLED void lander() {
    if (sigsetjmp(landing, 0) == 0) {
        // So that the call is not at the stack pointer that was saved.
        static_cast<volatile char*>(alloca(always * 50000))[0] = 0;
        leaper(5);
    }
    sweep();
}

CALLED void forwarder() { work(); }

CALLED void odd(int depth);
CALLED void even(int depth) {
    depth > 0 ? odd(depth - 1) : work();
    GO_ON;
}
CALLED void odd(int depth) {
    even(depth - 1);
    GO_ON;
}

CALLED void handler(int signal) {
    work();
    if (signal == SIGSEGV) siglongjmp(landing, 1);
}
CALLED void faulter() { *static_cast<volatile char*>(std::getenv("no such variable")) = 0; }
CALLED void signalled(bool on_other_stack) {
    std::array<char, 65536> room;
    const stack_t other{.ss_sp = room.data(), .ss_size = room.size()};
    sigaltstack(&other, nullptr);
    struct sigaction action{};
    action.sa_handler = handler;
    action.sa_flags = on_other_stack ? SA_ONSTACK : 0;
    for (const int signal : {SIGUSR1, SIGSEGV}) sigaction(signal, &action, nullptr);
    std::raise(SIGUSR1);
    if (sigsetjmp(landing, 1) == 0) faulter();
    sweep();
}

CALLED void yield(int which) {
    swapcontext(&coroutines.at(which), &scheduler);
    sweep();
}
CALLED void first_coroutine() {
    yield(0);
    GO_ON;
}
CALLED void second_coroutine() {
    yield(1);
    work();
    GO_ON;
}
CALLED void resume(int which) {
    swapcontext(&scheduler, &coroutines.at(which));
    sweep();
}
/// One stack is in this frame, and the other is not.
CALLED void schedule() {
    std::array<char, 65536> local;
    static std::array<char, 65536> global;
    for (const int which : {0, 1}) {
        ucontext_t& context = coroutines.at(which);
        getcontext(&context);
        context.uc_stack = {.ss_sp = (which == 0 ? local : global).data(), .ss_size = local.size()};
        context.uc_link = &scheduler;
        makecontext(&context, which == 0 ? first_coroutine : second_coroutine, 0);
    }
    for (const int which : {0, 1, 0, 1}) resume(which);
    GO_ON;
}

CALLED void in_thread() {
    work();
    GO_ON;
}

/// Each of the two calls at each depth is a site of its own, so every leaf has its own path.
template <int depth>
[[gnu::noinline]] void fan_out() {
    if constexpr (depth == 0) {
        static std::size_t next = 0;
        next = (next + 64) % data.size();
        always = data[next] | 1;
    } else {
        fan_out<depth - 1>();
        fan_out<depth - 1>();
    }
    GO_ON;
}
CALLED void early() {
    fan_out<19>();
    GO_ON;
}
CALLED void late() {
    fan_out<19>();
    GO_ON;
}
CALLED void afterwards() {
    for (int round = 0; round < 1000; ++round) work(), sweep(), sweep();
    GO_ON;
}

int main(int /*count*/, char** arguments) {
    const std::string_view way = arguments[1];
    if (way == "exception") catcher();
    if (way == "longjmp") lander();
    if (way == "tail") forwarder();
    if (way == "recursion") even(std::atoi(arguments[2]));
    if (way == "signal" || way == "sigaltstack") signalled(way != "signal");
    if (way == "coroutines") schedule();
    if (way == "thread") std::thread{in_thread}.join();
    if (way == "many") early(), late(), afterwards();
    sweep();
}
// NOLINTEND(*-no-recursion,cert-err52-cpp,*-signal-handler)
