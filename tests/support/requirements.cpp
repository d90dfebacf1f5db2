#include "support/requirements.hpp"

#include <linux/perf_event.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <stdexcept>
#include <system_error>

namespace countersign::testing {
namespace {

/// A descriptor, or -1 and errno.
int open_user_event(perf_type_id type, std::uint64_t config, pid_t pid, int cpu) {
    perf_event_attr attr{};
    attr.size = sizeof attr;
    attr.type = type;
    attr.config = config;
    attr.exclude_kernel = 1;
    attr.exclude_hv = 1;
    return static_cast<int>(::syscall(SYS_perf_event_open, &attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC));
}

/// Tries in a child, which can give up root as `unprivileged` does.
Lack lack_of_page_faults(User user, pid_t pid, int cpu, const std::string& of_what) {
    constexpr uid_t nobody = 65534;
    const pid_t child = ::fork();
    if (child == 0) {
        if (user == User::ordinary && ::geteuid() == 0 && ::setuid(nobody) != 0) ::_exit(errno);
        ::_exit(open_user_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, pid, cpu) < 0 ? errno : 0);
    }
    int status = 0;
    if (child < 0 || ::waitpid(child, &status, 0) != child) throw std::runtime_error{"cannot start a trial process"};
    if (status == 0) return std::nullopt;
    return std::string{user == User::ordinary ? "an ordinary" : "this"} + " user cannot count " + of_what + ": " +
           (WIFEXITED(status) ? std::generic_category().message(WEXITSTATUS(status)) : "perf_event_open is fatal");
}

/// Whether the event opens and moves while this thread walks more memory than an inner cache holds.
bool hardware_counts(perf_type_id type, std::uint64_t config) {
    const int fd = open_user_event(type, config, 0, -1);
    if (fd < 0) return false;
    constexpr std::size_t bytes = 64U << 20U;
    void* const memory = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc{};
    for (int pass = 0; pass < 2; ++pass)
        for (std::size_t at = 0; at < bytes; at += 64) static_cast<volatile char*>(memory)[at] = 1;
    ::munmap(memory, bytes);
    std::uint64_t count = 0;
    const bool counted = ::read(fd, &count, sizeof count) == sizeof count && count > 0;
    ::close(fd);
    return counted;
}

}  // namespace

Lack lack_of_perf_events(User user) { return lack_of_page_faults(user, 0, -1, "a process's page faults"); }

Lack lack_of_cpu_wide_events(User user) { return lack_of_page_faults(user, -1, ::sched_getcpu(), "a whole CPU"); }

Lack lack_of_pmu() {
    if (Lack lack = lack_of_perf_events()) return lack;
    if (!hardware_counts(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS))
        return "this machine has no PMU that counts instructions";
#ifdef __aarch64__
    // The kernel's generic event counts L1 refills here.
    constexpr std::uint64_t ll_cache_miss_rd = 0x37;
    const bool counts_misses = hardware_counts(PERF_TYPE_RAW, ll_cache_miss_rd);
#else
    const bool counts_misses = hardware_counts(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES);
#endif
    if (!counts_misses) return "this machine's PMU counts no cache misses";
    return std::nullopt;
}

Lack lack_of_backend(const std::string& name) {
    if (!std::filesystem::exists(COUNTERSIGN_BUILD_DIR "/lib/countersign/" + name + ".so"))
        return "this build leaves out the backend " + name;
    if (name == "pcm" && !std::filesystem::exists("/usr/sbin/pcm-raw")) return "pcm-raw is not installed";
    return std::nullopt;
}

}  // namespace countersign::testing
