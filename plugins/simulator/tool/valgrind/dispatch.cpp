// Gives the tool control around generated code, and between its blocks.

#include "private_symbols.hpp"

#include <linux/mman.h>

namespace countersign::sim {

WRAP(vgPlain_disp_run_translations, void, HWord* outcome, arch::Registers* registers, Addr code) {
    enter_generated_code(VG_(get_running_tid)(), *registers);
    ORIGINAL(vgPlain_disp_run_translations)(outcome, registers, code);
    leave_generated_code();
}

extern "C" [[gnu::used]] bool countersign_next_slice() { return next_slice(); }
asm(ARCH_JUMP_BY_CALL(WRAP_NAME(vgPlain_disp_cp_evcheck_fail), "countersign_next_slice",
                      INTERNAL(vgPlain_disp_cp_xindir), ORIGINAL_NAME(vgPlain_disp_cp_evcheck_fail)));

// The large mappings hold translations, which are spread over more pages than the host's TLB has entries.
WRAP(vgPlain_am_mmap_anon_float_valgrind, SysRes, SizeT bytes) {
    const SysRes result = ORIGINAL(vgPlain_am_mmap_anon_float_valgrind)(bytes);
    if (sr_isError(result) == False && bytes >= SizeT{8} << 20)
        system_call(SYS_madvise, sr_Res(result), bytes, MADV_HUGEPAGE);
    return result;
}

}  // namespace countersign::sim
