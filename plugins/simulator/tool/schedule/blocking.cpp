// A thread keeps its turn through a call that cannot depend on another, so that it does not matter how long that takes.
// A wrong yes here could stop the program for ever. A wrong no only lets the host's timing into the schedule.

#include "turns.hpp"

#include <linux/limits.h>
#include <linux/time_types.h>

namespace countersign::sim {
namespace {

constexpr short readable = 1;
constexpr short writable = 4;

bool opens_at_once(U64 folder, U64 path) {
    vki_stat status{};
    system_call(SYS_newfstatat, folder, path, &status, 0);
    return !VKI_S_ISFIFO(status.st_mode) && !VKI_S_ISCHR(status.st_mode);
}

bool never_waits(U64 file) { return (system_call(SYS_fcntl, file, F_GETFL) & O_NONBLOCK) != 0; }

bool any_is_ready(const vki_pollfd* files, U64 count) {
    static constexpr std::size_t most = 64;
    std::array<vki_pollfd, most> copies{};
    if (count > most) return false;
    std::copy_n(files, count, copies.begin());
    __kernel_timespec at_once{};
    return system_call(SYS_ppoll, copies.data(), count, &at_once, 0, 0) > 0;
}

bool is_ready(U64 file, short event) {
    const vki_pollfd asked{static_cast<int>(file), event, 0};
    return any_is_ready(&asked, 1);
}

/// A file, or a device like one. Even some of those wait, as the kernel's log does.
bool has_position(U64 file) { return system_call(SYS_lseek, file, 0, VKI_SEEK_CUR) >= 0; }

/// A pipe that has data may lose it to another reader first.
bool reads_at_once(U64 file) { return never_waits(file) || (has_position(file) && is_ready(file, readable)); }

/// A pipe that has room has it for so many bytes.
bool writes_at_once(U64 file, U64 bytes) {
    return never_waits(file) || ((bytes <= PIPE_BUF || has_position(file)) && is_ready(file, writable));
}

U64 bytes_of_pieces(U64 pieces, U64 count) {
    constexpr U64 unknown = ~U64{0};
    if (count > PIPE_BUF || !is_readable(pieces, count * sizeof(vki_iovec))) return unknown;
    U64 bytes = 0;
    for (const vki_iovec& piece : std::span{pointer_to<const vki_iovec>(pieces), count}) bytes += piece.iov_len;
    return bytes;
}

}  // namespace

bool is_brief(const SystemCall& call) {
    const auto& [first, second, third, fourth, fifth, sixth] = call.arguments;
    if (call.number == arch::poll_call)
        return static_cast<int>(third) == 0 || (is_readable(first, second * sizeof(vki_pollfd)) &&
                                                any_is_ready(pointer_to<const vki_pollfd>(first), second));
    if (call.number == arch::epoll_wait_call || call.number == SYS_epoll_pwait) return static_cast<int>(fourth) == 0;
    if (call.number == arch::open_call) return opens_at_once(static_cast<U64>(AT_FDCWD), first);
    switch (call.number) {
        case SYS_openat:
            return opens_at_once(first, second);
        case SYS_read:
        case SYS_readv:
        case SYS_pread64:
        case SYS_preadv:
            return reads_at_once(first);
        case SYS_write:
        case SYS_pwrite64:
        case SYS_sendto:
            return writes_at_once(first, third);
        case SYS_writev:
        case SYS_pwritev:
            return writes_at_once(first, bytes_of_pieces(second, third));
        case SYS_recvfrom:
        case SYS_recvmsg:
        case SYS_sendmsg:
        case SYS_accept:
        case SYS_accept4:
        case SYS_connect:
            return never_waits(first);
        case SYS_ioctl:
            return second == VKI_TCGETS || second == VKI_TIOCGWINSZ || second == VKI_FIONBIO || second == VKI_FIOCLEX;
        case SYS_madvise:
        case SYS_mlock:
        case SYS_munlock:
        case SYS_msync:
        case SYS_fsync:
        case SYS_fdatasync:
        case SYS_ftruncate:
        case SYS_fallocate:
        case SYS_getdents64:
        case SYS_mkdirat:
        case SYS_unlinkat:
        case SYS_prctl:
        case SYS_sched_yield:
        case SYS_tkill:
        case SYS_tgkill:
            return true;
        default:
            return std::ranges::count(arch::older_file_calls, call.number) != 0;
    }
}

}  // namespace countersign::sim
