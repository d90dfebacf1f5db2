// Grows Valgrind's table of threads, and their stacks, as they are needed.

#include "private_symbols.hpp"

namespace countersign::sim {

char* thread_record(ThreadId thread) asm(INTERNAL(vgPlain_get_ThreadState));

namespace {
constinit std::ptrdiff_t registers_in_record = 0;
constinit UInt thread_records = 8;
constinit bool system_call_seen = false;
}  // namespace

WRAP(vgPlain_init_Threads, void, void) {
    VG_N_THREADS = max_threads + 1;
    ORIGINAL(vgPlain_init_Threads)();
    VG_N_THREADS = thread_records;
}

// Valgrind would fill each stack, to see later how much was used, and list it among the mappings that it keeps
// scanning.
WRAP(vgPlain_am_alloc_VgStack, void*, Addr* top) {
    constexpr std::size_t guard_bytes = std::size_t{64} << 10;
    constexpr std::size_t stack_bytes = std::size_t{256} << 10;
    U8* const guard = static_cast<U8*>(map_zeroed(guard_bytes + stack_bytes));
    system_call(SYS_mprotect, guard, guard_bytes, VKI_PROT_NONE);
    *top = reinterpret_cast<Addr>(guard + guard_bytes + stack_bytes - 32);
    return guard + guard_bytes;
}

bool locate_registers(ThreadId thread, arch::Registers& registers) {
    if (registers_in_record != 0) return false;
    registers_in_record = reinterpret_cast<char*>(&registers) - thread_record(thread);
    return true;
}

bool has_begun() { return registers_in_record != 0; }

arch::Registers& registers_of(ThreadId thread) {
    return *reinterpret_cast<arch::Registers*>(thread_record(thread) + registers_in_record);
}

void allow_all_threads_until_first_system_call() {
    if (!system_call_seen) VG_N_THREADS = max_threads + 1;
}

void limit_thread_scans() {
    if (!std::exchange(system_call_seen, true)) VG_N_THREADS = thread_records;
}

void make_room_for_threads_after(ThreadId newest) {
    // Valgrind takes the lowest free record, so the last has never been used. A record begins with its own number.
    if (newest + 2 < thread_records || thread_records > max_threads) return;
    char* const unused = thread_record(thread_records - 1);
    const std::ptrdiff_t record_bytes = unused - thread_record(thread_records - 2);
    VG_(memcpy)(unused + record_bytes, unused, static_cast<SizeT>(record_bytes));
    *reinterpret_cast<ThreadId*>(unused + record_bytes) = thread_records;
    VG_N_THREADS = ++thread_records;
}

}  // namespace countersign::sim
