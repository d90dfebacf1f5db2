#include "stack_moves.hpp"

#include "tool/pipeline/recorder.hpp"
#include "tool/pipeline/sites.hpp"

namespace countersign::sim {

void on_stack_jump(U64 /*unused*/) {
    Guest& guest = running_guest();
    const U64 sp = arch::sp_of(guest.registers);
    // An allocator that throws never returns.
    if (sp >= guest.allocation.awaited_sp) guest.allocation.awaited_sp = 0;
    record({.kind = Change::Kind::jump, .start = sp});
}

void note_handler_entry(ThreadId thread, U64 interrupted_pc, U64 interrupted_sp) {
    if (!is_recording()) return;
    take_buffer(thread);
    record({.kind = Change::Kind::begin_handler,
            .start = interrupted_sp,
            .size = arch::sp_of(registers_of(thread)),
            .object = site_at(interrupted_pc)});
}

void note_handler_return(ThreadId thread) {
    if (is_recording()) record({.kind = Change::Kind::jump, .start = arch::sp_of(registers_of(thread))});
}

}  // namespace countersign::sim
