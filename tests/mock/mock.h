/* Declarations shared by the parts of the preloaded library. */
#pragma once
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))
#define BRAND "Intel(R) Core(TM) Mock CPU @ 3.00GHz"
#define COUNT(array) (sizeof(array) / sizeof *(array))

/* The definition that ours hides. Looked up lazily: hooks can run before constructors. */
#define REAL(name)                                   \
    ({                                               \
        static void* next_;                          \
        if (!next_) next_ = dlsym(RTLD_NEXT, #name); \
        (__typeof__(&(name)))next_;                  \
    })

/* A system call that passes no hook and leaves errno alone; failures are -errno. */
static inline long kernel(long number, long a, long b, long c, long d, long e, long f) {
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

/* Converts a result of kernel() to the libc convention. */
static inline long with_errno(long result) {
    if (result >= 0 || result < -4095) return result;
    errno = (int)-result;
    return -1;
}

/* config.c */
enum fault { FAULT_NONE, FAULT_DEAD, FAULT_MULTIPLEX, FAULT_NEVER, FAULT_DENIED };
const char* setting(const char* name);
enum fault current_fault(void);
uint64_t weight_of(unsigned encoding, bool user, bool os);
void log_line(const char* format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void die(int status, const char* message);

/* machine.c */
enum core_type { BIG_CORE, SMALL_CORE };
uint64_t number_setting(const char* name);
bool has_setting(const char* name, const char* value);
/* The index of the number or range that holds `number`, in a setting that is a list; -1 if there is none. */
int place_in(const char* name, unsigned number);
/* What the kernel programs for one of PERF_COUNT_HW_*; -1 if it has nothing. */
int generic_encoding(unsigned config);
/* The counters that can count an event: general ones from bit 0, fixed ones from bit 32. */
uint64_t counters_for(unsigned encoding, enum core_type type);

/* cpuid.c: answers the trapped instruction, if it is a CPUID. */
bool emulate_cpuid(const siginfo_t* info, ucontext_t* context);

/* cpuinfo.c: a descriptor of the rewritten /proc/cpuinfo, or -1. */
int mock_cpuinfo(void);

/* signals.c */
void install_trap_handler(void);

/* patch.c, length.c */
enum { PATCHED_CPUID = 0xf4 }; /* HLT, in place of the first byte */
void patch_loaded_code(void);
const uint8_t* next_instruction(const uint8_t* code);

/* msr.c */
int msr_open(int cpu);
