#pragma once

#include <countersign/export.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

namespace countersign::perf {

/// How to find a function's caller from one of its instructions. The *frame* is the caller's stack pointer.
struct UnwindRule {
    enum class Base : std::uint8_t { stack_pointer, frame_pointer, frame };
    struct Address {
        Base base = Base::frame;
        std::int64_t offset = 0;
    };

    Address frame;
    /// The frame is stored at that address, as where the stack was aligned anew.
    bool is_frame_stored = false;
    /// Nothing if it is still in its register.
    std::optional<Address> return_address;
    std::optional<Address> frame_pointer;
    /// Nothing called it.
    bool is_outermost = false;
    /// It returns from a signal handler, to an instruction that made no call.
    bool ends_signal = false;
};

/// What an ELF file says of itself for unwinding. It is read at once, so the file may change afterwards.
class UnwindTable {
public:
    virtual ~UnwindTable() = default;
    /// Its bytes; empty if it has none.
    [[nodiscard]] virtual std::string build_id() const = 0;
    /// Null if there is none, or it takes more than a register and an offset.
    [[nodiscard]] virtual const UnwindRule* rule_at(std::uint64_t file_offset) = 0;
};

/// Leaves `table` null if the file is not ELF.
extern "C" COUNTERSIGN_API void countersign_read_unwind_table(int descriptor, std::unique_ptr<UnwindTable>& table);

}  // namespace countersign::perf
