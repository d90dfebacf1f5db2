#pragma once

#include <cstddef>
#include <span>

namespace countersign::experiments {

/// Private anonymous memory whose start is aligned. No page exists until it is written.
class Arena {
public:
    /// Throws Error if the address space cannot be had.
    Arena(std::size_t bytes, std::size_t alignment_bytes);
    Arena(const Arena&) = delete;
    Arena& operator=(const Arena&) = delete;
    ~Arena();

    [[nodiscard]] std::byte* data() const noexcept { return start_; }
    /// Asks for transparent huge pages. The kernel may still hand out small ones.
    void prefer_huge_pages() const noexcept;

private:
    std::span<std::byte> mapping_;
    std::byte* start_ = nullptr;
};

[[nodiscard]] std::size_t system_page_bytes();

/// A load that the compiler must perform although nothing uses its result.
inline void load(const std::byte* address) { (void)*static_cast<const volatile std::byte*>(address); }

/// Makes the compiler forget what it knows about `value`, at the cost of no instruction on any architecture.
template <typename T>
void hide(T& value) {
    asm volatile("" : "+r"(value));
}

}  // namespace countersign::experiments
