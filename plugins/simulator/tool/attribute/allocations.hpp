#pragma once

// Watches the program's own allocator, which stays in place, so that heap blocks lie where they would without us.
// Call stacks come from a record of calls kept by generated code: that needs no unwind data and no exact registers.

#include "object_map.hpp"
#include "tool/arch/instruction.hpp"
#include "tool/system.hpp"
#include "tool/translate/simplifier.hpp"

#include <span>

namespace countersign::sim {

inline bool tracks_allocations() { return exchange().attributed != 0; }

void start_allocations();
void begin_thread_allocations(ThreadId thread);
void end_thread_allocations(ThreadId thread);

/// Remembers the function if it is an allocator.
void note_function(const char* name, U64 address);
bool is_allocator(U64 address);
/// Follows a successful `mmap`, `mremap` or `munmap`, and ignores other system calls.
void note_mapping_call(ThreadId thread, UInt number, const UWord* arguments, U64 result);

// These add to a block: before each instruction, at its start, and at its end if that is a return.
void follow_calls(Simplifier& out, const Instruction& instruction, U64 next_address);
void watch_allocator_entry(IrWriter& out, U64 start);
void watch_allocator_return(IrWriter& out);

/// The return addresses of a heap object's allocation, innermost first.
std::span<const Place> call_stack_of(ObjectId object);

}  // namespace countersign::sim
