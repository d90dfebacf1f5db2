#include "common/arena.hpp"
#include <countersign/error.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <string>
#include <system_error>

namespace countersign::experiments {

Arena::Arena(std::size_t bytes, std::size_t alignment_bytes) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS;
#ifdef MAP_NORESERVE
    flags |= MAP_NORESERVE;  // strided kernels span far more than they touch
#endif
    std::size_t mapped_bytes = bytes + alignment_bytes;
    void* start = ::mmap(nullptr, mapped_bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (start == MAP_FAILED) {
        throw Error{
            "cannot map " + std::to_string(mapped_bytes >> 20) + " MiB: " + std::generic_category().message(errno),
            "ask for a smaller size with --param"};
    }
    mapping_ = {static_cast<std::byte*>(start), mapped_bytes};
    start_ = static_cast<std::byte*>(std::align(alignment_bytes, bytes, start, mapped_bytes));
}

Arena::~Arena() { ::munmap(mapping_.data(), mapping_.size()); }

void Arena::prefer_huge_pages() const noexcept {
#ifdef MADV_HUGEPAGE
    ::madvise(mapping_.data(), mapping_.size(), MADV_HUGEPAGE);
#endif
}

std::size_t system_page_bytes() { return static_cast<std::size_t>(::sysconf(_SC_PAGESIZE)); }

}  // namespace countersign::experiments
