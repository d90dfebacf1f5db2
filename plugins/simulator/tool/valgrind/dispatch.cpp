// Gives the tool control around generated code, and between its blocks. While that code runs, the real CPU holds the
// thread's floating-point state, so that rounding and exception flags need no emulation.

#include "private_symbols.hpp"

#include <libvex_trc_values.h>

namespace countersign::sim {

namespace {
constinit arch::FloatingPoint* loaded_floating_point = nullptr;
}  // namespace

extern "C" {
[[gnu::used]] constinit Addr countersign_first_block = 0;
[[gnu::used]] void countersign_load() { arch::load_floating_point(*loaded_floating_point); }
[[gnu::used]] void countersign_unload() { arch::unload_floating_point(*std::exchange(loaded_floating_point, nullptr)); }
[[gnu::used]] bool countersign_next_slice() { return next_slice(); }
void countersign_enter();
}

// Valgrind resets the state on its way in, and on its way out forgets why it left if the state has changed.
asm(ARCH_CALL_AND_JUMP_THROUGH("countersign_enter", "countersign_load", "countersign_first_block"));
asm(ARCH_CALL_AND_JUMP(WRAP_NAME(vgPlain_disp_cp_chain_me_to_slowEP), "countersign_unload",
                       ORIGINAL_NAME(vgPlain_disp_cp_chain_me_to_slowEP)));
asm(ARCH_CALL_AND_JUMP(WRAP_NAME(vgPlain_disp_cp_chain_me_to_fastEP), "countersign_unload",
                       ORIGINAL_NAME(vgPlain_disp_cp_chain_me_to_fastEP)));
asm(ARCH_CALL_AND_JUMP(WRAP_NAME(vgPlain_disp_cp_xassisted), "countersign_unload",
                       ORIGINAL_NAME(vgPlain_disp_cp_xassisted)));
asm(ARCH_CALL_AND_JUMP("countersign_end_turn", "countersign_unload", ORIGINAL_NAME(vgPlain_disp_cp_evcheck_fail)));
asm(ARCH_JUMP_BY_CALL(WRAP_NAME(vgPlain_disp_cp_evcheck_fail), "countersign_next_slice",
                      INTERNAL(vgPlain_disp_cp_xindir), "countersign_end_turn"));

WRAP(vgPlain_disp_run_translations, void, HWord* outcome, arch::Registers* registers, Addr code) {
    const ThreadId thread = VG_(get_running_tid)();
    if (locate_registers(thread, *registers)) floating_point_beside(*registers) = {};
    enter_generated_code(thread, *registers);
    loaded_floating_point = &floating_point_beside(*registers);
    countersign_first_block = code;
    ORIGINAL(vgPlain_disp_run_translations)(outcome, registers, reinterpret_cast<Addr>(&countersign_enter));
    // The one way out that passes none of the places above.
    if (loaded_floating_point != nullptr) {
        constexpr HWord jump_target_not_in_cache = 37;
        countersign_unload();
        outcome[0] = jump_target_not_in_cache;
    }
    leave_generated_code();
    if (outcome[0] == VEX_TRC_JMP_YIELD) note_pause();
}

}  // namespace countersign::sim
