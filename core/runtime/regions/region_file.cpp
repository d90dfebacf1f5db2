#include "region_file.hpp"

#include "runtime/session/session_setup.hpp"
#include "support/files.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>

namespace countersign {
namespace {

constexpr std::size_t largest_record_bytes = std::size_t{1} << 30U;
constexpr std::size_t largest_growth_bytes = std::size_t{4} << 20U;

std::size_t rounded_up(std::size_t bytes, std::size_t unit) { return (bytes + unit - 1) / unit * unit; }

}  // namespace

RegionFile::RegionFile(const std::string& folder) : path_{folder + '/' + std::string{records::file_prefix} + "XXXXXX"} {
    int error = Descriptor{::mkostemp(path_.data(), O_CLOEXEC)} ? 0 : errno;
    if (error == 0) error = grow(sizeof *header_);
    if (error != 0) throw os_error("cannot create '" + path_ + "'", error);
    header_ = new (room_.data()) records::FileHeader{.format = region_format, .process = ::getpid()};
    room_ = room_.subspan(sizeof *header_);
}

records::Header& RegionFile::add_record(std::size_t bytes) {
    bytes = rounded_up(bytes, records::alignment);
    const std::scoped_lock lock{mutex_};
    if (bytes > room_.size()) {
        if (const int error = bytes > largest_record_bytes ? ENAMETOOLONG : grow(bytes); error != 0) {
            header_->growth_error = error;
            throw os_error("cannot extend '" + path_ + "'", error);
        }
    }
    auto& record = *reinterpret_cast<records::Header*>(room_.data());
    record.bytes = static_cast<std::uint32_t>(bytes);
    room_ = room_.subspan(bytes);
    return record;
}

int RegionFile::grow(std::size_t bytes) {
    const auto page_bytes = static_cast<std::size_t>(::getpagesize());
    bytes = rounded_up(std::max(bytes, std::min(file_bytes_, largest_growth_bytes)), page_bytes);
    // Passing this limit would kill the program with SIGXFSZ.
    if (rlimit limit{}; ::getrlimit(RLIMIT_FSIZE, &limit) == 0 && file_bytes_ + bytes > limit.rlim_cur) return EFBIG;

    const Descriptor file{::open(path_.c_str(), O_RDWR | O_CLOEXEC)};
    if (!file) return errno;
    // Blocks are reserved now, because a write to a hole on a full disk is a SIGBUS.
    const auto offset = static_cast<off_t>(file_bytes_);
    int error = EINTR;
    while (error == EINTR) error = ::posix_fallocate(file.get(), offset, static_cast<off_t>(bytes));
    if (error != 0) return error;
    void* start = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), offset);
    if (start == MAP_FAILED) return errno;

    if (!room_.empty())
        reinterpret_cast<records::Header*>(room_.data())->bytes = static_cast<std::uint32_t>(room_.size());
    room_ = {static_cast<std::byte*>(start), bytes};
    file_bytes_ += bytes;
    return 0;
}

}  // namespace countersign
