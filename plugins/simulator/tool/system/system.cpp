#include "system.hpp"

#include <linux/mman.h>
#include <linux/sched.h>

namespace countersign::sim {
namespace {

constinit Exchange private_exchange{};
constinit Exchange* shared_exchange = &private_exchange;
constinit const char* folder_path = "";

/// Small mappings that are no longer used, by their pages. Each of the program's threads has a dozen, and to unmap one
/// interrupts the other cores.
class SpareMappings {
public:
    /// Null if it has none.
    void* take(std::size_t bytes) {
        if (bytes > most_bytes) return nullptr;
        lock();
        void*& first = first_of(bytes);
        void* const taken = first != nullptr ? std::exchange(first, *static_cast<void**>(first)) : nullptr;
        is_locked_.clear();
        return taken != nullptr ? VG_(memset)(taken, 0, bytes) : nullptr;
    }

    bool keep(void* memory, std::size_t bytes) {
        if (bytes > most_bytes) return false;
        lock();
        *static_cast<void**>(memory) = std::exchange(first_of(bytes), memory);
        is_locked_.clear();
        return true;
    }

private:
    static constexpr std::size_t most_bytes = std::size_t{256} << 10;

    void*& first_of(std::size_t bytes) { return firsts_[(bytes - 1) >> page_shift]; }
    void lock() {
        while (is_locked_.test_and_set()) system_call(SYS_sched_yield);
    }

    std::atomic_flag is_locked_;
    std::array<void*, (most_bytes >> page_shift)> firsts_{};
};
constinit SpareMappings spare_mappings;

}  // namespace

// The kernel places these above the addresses that Valgrind hands out, so its own map need not know of them.
void* map_zeroed(std::size_t bytes) {
    if (void* const spare = spare_mappings.take(bytes)) return spare;
    const long address =
        system_call(SYS_mmap, 0, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (address < 0) fail("it ran out of memory", "raise `ulimit -v`, or model smaller caches with --cache");
    // Tables of this size are used all over, and would miss the host's TLB. Larger ones are mostly never touched.
    constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;
    if (bytes >= huge_page_bytes && bytes <= 16 * huge_page_bytes)
        system_call(SYS_madvise, address, bytes, MADV_HUGEPAGE);
    return pointer_to<void>(static_cast<U64>(address));
}

void unmap(void* memory, std::size_t bytes) {
    if (!spare_mappings.keep(memory, bytes)) system_call(SYS_munmap, memory, bytes);
}

CpuSet allowed_cpus(long thread) {
    CpuSet allowed{};
    system_call(SYS_sched_getaffinity, thread, sizeof allowed, allowed.data());
    return allowed;
}

U64 allowed_cpu_count() {
    U64 count = 0;
    for (const U64 word : allowed_cpus()) count += static_cast<U64>(std::popcount(word));
    return count;
}

long start_hidden_thread(void (*body)()) {
    alignas(16) static std::array<char, 65536> stack;
    const U64 all_signals = ~U64{0};
    U64 old_signals = 0;
    system_call(SYS_rt_sigprocmask, VKI_SIG_SETMASK, &all_signals, &old_signals, sizeof(U64));
    constexpr long flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM;
    const long result = arch::clone(flags, stack.end(), body);
    system_call(SYS_rt_sigprocmask, VKI_SIG_SETMASK, &old_signals, 0, sizeof(U64));
    return result;
}

void end_hidden_thread() {
    for (;;) system_call(SYS_exit, 0);
}

void wait_for_end_of(long thread) {
    while (system_call(SYS_tgkill, system_call(SYS_getpid), thread, 0) == 0) system_call(SYS_sched_yield);
}

const char* run_folder() { return folder_path; }

int open_in_run_folder(const char* name, int flags) {
    static std::array<char, VKI_PATH_MAX> path;
    VG_(snprintf)(path.data(), path.size(), "%s/%s", folder_path, name);
    return static_cast<int>(system_call(SYS_openat, AT_FDCWD, path.data(), flags | O_CLOEXEC, 0600));
}

void open_exchange(const char* folder) {
    folder_path = folder;
    constexpr Shape smallest{.sets = 8, .ways = 1, .line_bytes = 64};
    private_exchange.model = {smallest, smallest, smallest, smallest, smallest, arch::address_bits};
    const int file = open_in_run_folder(exchange_file, O_RDWR);
    if (file < 0) return;
    const long address = system_call(SYS_mmap, 0, sizeof(Exchange), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    system_call(SYS_close, file);
    if (address >= 0) shared_exchange = pointer_to<Exchange>(static_cast<U64>(address));
}

Exchange& exchange() { return *shared_exchange; }

bool run_is_open() {
    // A process that has changed its user may still have the capability to get in, but loses it at `exec`.
    vki_stat folder{};
    const long user = system_call(SYS_geteuid);
    if (system_call(SYS_newfstatat, AT_FDCWD, folder_path, &folder, 0) < 0 || (user != 0 && user != folder.st_uid))
        return false;
    const int file = open_in_run_folder(exchange_file, O_RDWR);
    if (file >= 0) system_call(SYS_close, file);
    return file >= 0;
}

void fail(const char* reason, const char* remedy) {
    set_text(exchange().failure, reason);
    set_text(exchange().failure_remedy, remedy);
    for (;;) system_call(SYS_exit_group, 125);
}

}  // namespace countersign::sim
