#include "kept_files.hpp"

#include <linux/time_types.h>
#include <sys/resource.h>

namespace countersign::sim {
namespace {

/// A larger file is named only if it is still in place at the end.
constexpr U64 largest_copy_bytes = U64{256} << 20;

bool is_worth_a_copy(const char* path, U64 bytes) {
    vki_rlimit limit{};
    system_call(SYS_prlimit64, 0, RLIMIT_FSIZE, 0, &limit);
    if (bytes > std::min<U64>(largest_copy_bytes, limit.rlim_cur)) return false;
    vki_stat mounts{};
    system_call(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/mnt", &mounts, 0);
    const bool is_installed = after_prefix(path, "/usr/") != nullptr || after_prefix(path, "/lib") != nullptr;
    return !is_installed || mounts.st_ino != exchange().mount_namespace;
}

/// The first process to map a file copies it. The time comes last, and shows that the copy is whole.
void copy_once(long file, const FileIdentity& identity) {
    std::array<char, 64> name{};
    VG_(sprintf)(name.data(), "%s%llu", kept_file_prefix, ULong{identity.hash()});
    const int copy = open_in_run_folder(name.data(), O_WRONLY | O_CREAT | O_EXCL);
    if (copy < 0) return;
    U64 done = 0;
    while (done < identity.bytes && system_call(SYS_sendfile, copy, file, &done, identity.bytes - done) > 0) {
    }
    const __kernel_timespec time{static_cast<long>(identity.modified_s), static_cast<long>(identity.modified_ns)};
    const std::array times{time, time};
    if (done == identity.bytes)
        system_call(SYS_utimensat, copy, 0, times.data(), 0);
    else
        system_call(SYS_ftruncate, copy, 0);
    system_call(SYS_close, copy);
}

}  // namespace

FileIdentity keep_file(const char* path, const NSegment& mapping) {
    const long file = system_call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return {};
    vki_stat status{};
    FileIdentity identity{};
    if (system_call(SYS_fstat, file, &status) == 0 && status.st_dev == mapping.dev && status.st_ino == mapping.ino) {
        identity = {status.st_ino, static_cast<U64>(status.st_size), status.st_mtime, status.st_mtime_nsec};
        if (is_worth_a_copy(path, identity.bytes)) copy_once(file, identity);
    }
    system_call(SYS_close, file);
    return identity;
}

}  // namespace countersign::sim
