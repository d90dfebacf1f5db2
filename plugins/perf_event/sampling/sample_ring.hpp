#pragma once

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <string>

namespace countersign::perf {

/// The buffer through which the kernel hands over one CPU's records.
class SampleRing {
public:
    /// `data_bytes` is a power of two, of at least a page. Empty, with `errno` set, if the kernel refuses.
    SampleRing(int descriptor, std::size_t data_bytes)
        : control_{nullptr, Unmap{data_bytes + static_cast<std::size_t>(::getpagesize())}} {
        void* start = ::mmap(nullptr, control_.get_deleter().bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
        if (start != MAP_FAILED) control_.reset(static_cast<perf_event_mmap_page*>(start));
    }
    explicit operator bool() const noexcept { return control_ != nullptr; }

    /// Takes out all that has been written: whole records, end to end.
    std::string take() {
        const std::uint64_t head = std::atomic_ref{control_->data_head}.load(std::memory_order_acquire);
        const char* data = reinterpret_cast<const char*>(control_.get()) + control_->data_offset;
        const std::size_t start = control_->data_tail % control_->data_size;
        const std::size_t length = head - control_->data_tail;
        std::string records{data + start, std::min<std::size_t>(length, control_->data_size - start)};
        records.append(data, length - records.size());
        std::atomic_ref{control_->data_tail}.store(head, std::memory_order_release);
        return records;
    }

private:
    struct Unmap {
        std::size_t bytes;
        void operator()(perf_event_mmap_page* start) const { ::munmap(start, bytes); }
    };
    std::unique_ptr<perf_event_mmap_page, Unmap> control_;
};

}  // namespace countersign::perf
