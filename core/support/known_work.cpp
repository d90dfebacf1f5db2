#include <countersign/error.hpp>
#include <countersign/known_work.hpp>

#include <sys/mman.h>

#include <random>

namespace countersign {
namespace {

constexpr std::size_t work_line_bytes = 64;

/// Takes the line at `address` out of every cache, where user code may do that.
void flush_line([[maybe_unused]] const volatile void* address) {
#if defined(__x86_64__)
    asm volatile("clflush (%0); mfence" : : "r"(address) : "memory");
#elif defined(__aarch64__)
    asm volatile("dc civac, %0; ic ivau, %0; dsb ish" : : "r"(address) : "memory");
#endif
}

/// Fresh pages, whose first use misses the TLBs and faults.
class FreshMemory {
public:
    explicit FreshMemory(std::size_t bytes)
        : bytes_{bytes}, start_{::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)} {
        if (start_ == MAP_FAILED) throw os_error("cannot try the counters", errno, "free some memory");
    }
    FreshMemory(const FreshMemory&) = delete;
    FreshMemory& operator=(const FreshMemory&) = delete;
    ~FreshMemory() { ::munmap(start_, bytes_); }

    [[nodiscard]] std::size_t lines() const { return bytes_ / work_line_bytes; }
    [[nodiscard]] volatile char* line(std::size_t index) const {
        return static_cast<volatile char*>(start_) + index * work_line_bytes;
    }

private:
    std::size_t bytes_;
    void* start_;
};

/// A branch that cannot be predicted.
[[gnu::noinline]] void load_or_store(volatile char* line, bool loads) {
    if (loads)
        std::ignore = char{*line};
    else
        *line = 1;
}

}  // namespace

void do_brief_known_work() {
    const FreshMemory memory{16U << 10U};
    // So that a load misses the TLBs, whichever way the branches below go.
    load_or_store(memory.line(0), true);
    std::minstd_rand random;
    for (int round = 0; round < 32; ++round) {
        volatile char* line = memory.line(random() % memory.lines());
        const bool loads = (random() >> 8U) % 2 == 0;
        load_or_store(line, loads);
        flush_line(line);
        flush_line(reinterpret_cast<const void*>(&load_or_store));
        load_or_store(line, loads);
    }
}

void do_known_work() {
    do_brief_known_work();
    // Twice the largest L2, so that each level serves some of the walks.
    const FreshMemory memory{8U << 20U};
    for (std::size_t line = 0; line < memory.lines(); ++line) load_or_store(memory.line(line), false);
    std::minstd_rand random;
    for (std::size_t lines = memory.lines(); lines >= 64; lines /= 4)
        for (int round = 0; round < 4096; ++round) load_or_store(memory.line(random() % lines), round % 8 != 0);
}

}  // namespace countersign
