#pragma once

// All that depends on more than Valgrind's public interface. The build checks that each symbol is there.

#include "public_api.hpp"

// The linker's --wrap=NAME sends Valgrind's calls of NAME to __wrap_NAME, and names the original __real_NAME.
#define ORIGINAL(name) asm("__real_" #name)
#define REPLACES(name) asm("__wrap_" #name)
#define INTERNAL(name) asm(#name)

namespace countersign::sim {

/// Takes the library that Valgrind preloads, which this tool has no use for, out of the program's environment. It stays
/// beside a library of the user's, which may learn from it that it is under Valgrind. It also stays with contiguous
/// pages, so that the program's memory is laid out exactly as under Cachegrind.
void restore_environment();
/// Sends Valgrind's messages to a descriptor that the program cannot see.
void redirect_log(int file);
/// Valgrind would start the next program with its path as `argv[0]`, and take /proc/self/exe for itself.
/// Either argument may be null.
void prepare_exec(const char* path, const char* argv0);

void discard_translations(Addr start, SizeT length);

// Valgrind clears and scans a 7 KB record for every thread it allows, so it is told of them only as they are needed.
// One table is sized at the first system call, and must see the real limit.
void allow_all_threads_until_first_system_call();
void limit_thread_scans();
void make_room_for_threads_after(ThreadId newest);

}  // namespace countersign::sim
