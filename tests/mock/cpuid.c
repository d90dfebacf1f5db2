/* Traps CPUID and answers it as the mock machine's core. Instruction-set
 * bits, caches and topology stay the host's, so code paths chosen from them work. */
#include "mock.h"

#include <asm/prctl.h>
#include <cpuid.h>

typedef struct {
    uint32_t a, b, c, d;
} regs;

static unsigned family, model, counters;
static bool is_amd, is_arm, is_guest;

#ifdef PATCH_CPUID
static void allow_cpuid(bool allow) { (void)allow; }
#else
static void allow_cpuid(bool allow) {
    if (kernel(SYS_arch_prctl, ARCH_SET_CPUID, allow, 0, 0, 0, 0) < 0)
        die(77, "the kernel refused CPUID faulting; MOCK_INTEL_CPUID=patch does without it");
}
#endif

static regs host(uint32_t leaf, uint32_t subleaf) {
    regs r;
    allow_cpuid(true);
    __asm__ volatile("cpuid" : "=a"(r.a), "=b"(r.b), "=c"(r.c), "=d"(r.d) : "a"(leaf), "c"(subleaf));
    allow_cpuid(false);
    return r;
}

static regs answer(uint32_t leaf, uint32_t subleaf) {
    static const char brand[48] = BRAND;
    regs r = host(leaf, subleaf);
    switch (leaf) {
        case 0:
            if (is_amd) return (regs){0x10, signature_AMD_ebx, signature_AMD_ecx, signature_AMD_edx};
            return (regs){0x16, signature_INTEL_ebx, signature_INTEL_ecx, signature_INTEL_edx};
        case 1:
            r.a = (family > 15 ? (family - 15) << 20 | 15 << 8 : family << 8) | (model >> 4) << 16 | (model & 15) << 4 |
                  9;
            r.c = (r.c & ~(1u << 31)) | (uint32_t)is_guest << 31;
            return r;
        case 2: /* "see leaf 4" */
            return (regs){0xff01, 0, 0, 0};
        case 4: /* AMD keeps the same record in another leaf, without the core count */
            if (host(0, 0).b != signature_AMD_ebx) return r;
            r = host(0x8000001d, subleaf);
            if (r.a) r.a |= (host(0x80000008, 0).c & 63) << 26;
            return r;
        case 7: /* no TSX, resource monitoring, hybrid cores or speculation MSRs */
            r.b &= ~(1u << 4 | 1u << 11 | 1u << 12 | 1u << 15);
            r.d = 0;
            return r;
        case 0xa: /* the general counters and 3 fixed ones, 48 bits wide; only Intel tells */
            if (is_amd || is_arm) return (regs){0};
            return (regs){7 << 24 | 48 << 16 | counters << 8 | (model == 0x2a ? 3 : 4), 0, 0, 48 << 5 | 3};
        case 0x16: /* base, maximum and bus MHz */
            return (regs){3000, 3000, 100, 0};
        case 0x80000000:
            return (regs){0x80000008, 0, 0, 0};
        case 0x80000002 ... 0x80000004:
            memcpy(&r, brand + sizeof r * (leaf - 0x80000002), sizeof r);
            return r;
        case 0xb:
        case 0xd:
        case 0x80000001:
        case 0x80000006 ... 0x80000008:
            return r;
        default:
            return (regs){0};
    }
}

bool emulate_cpuid(const siginfo_t* info, ucontext_t* context) {
    greg_t* g = context->uc_mcontext.gregs;
    const uint8_t* code = (const uint8_t*)g[REG_RIP];
    if (info->si_code != SI_KERNEL) return false;
    if ((code[0] != 0x0f && code[0] != PATCHED_CPUID) || code[1] != 0xa2) return false;
    regs r = answer(g[REG_RAX], g[REG_RCX]);
    g[REG_RAX] = r.a;
    g[REG_RBX] = r.b;
    g[REG_RCX] = r.c;
    g[REG_RDX] = r.d;
    g[REG_RIP] += 2;
    return true;
}

/* Threads and forks inherit the setting; exec clears it and runs this again. */
__attribute__((constructor)) static void start_trapping(void) {
    /* Valgrind answers CPUID itself and cannot pass the fault on. */
    const char* preloaded = getenv("LD_PRELOAD");
    if (preloaded && strstr(preloaded, "vgpreload_core")) return;
    family = number_setting("MOCK_INTEL_FAMILY");
    model = number_setting("MOCK_INTEL_MODEL");
    counters = number_setting("MOCK_INTEL_COUNTERS");
    is_amd = has_setting("MOCK_INTEL_VENDOR", "AuthenticAMD");
    is_arm = setting("MOCK_INTEL_MIDR") != NULL;
    is_guest = has_setting("MOCK_INTEL_HYPERVISOR", "1");
    install_trap_handler();
    allow_cpuid(false);
#ifdef PATCH_CPUID
    patch_loaded_code();
#endif
}
