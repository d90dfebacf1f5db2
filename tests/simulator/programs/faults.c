/* Programs that carry on after a signal. Usage: ACTION ROUNDS */
#define _GNU_SOURCE
#include <fenv.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "actions.h"

enum { page_bytes = 4096 };
static _Alignas(page_bytes) unsigned char pages[4 * page_bytes];
static unsigned char* const guarded = pages + page_bytes;
static long rounds;
static volatile long faults;

static void unguard(int signal) {
    (void)signal;
    ++faults;
    mprotect(guarded, page_bytes, PROT_READ | PROT_WRITE);  // NOLINT(bugprone-signal-handler): it is a bare call
}

static void guard(int protection) { mprotect(guarded, page_bytes, protection); }

static void handle(int signal, void (*handler)(int, siginfo_t*, void*)) {
    const struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO};
    sigaction(signal, &action, NULL);
}

/* A write barrier whose handler does not ask where the fault was. */
static void barrier(void) {
    signal(SIGSEGV, unguard);
    static volatile long before;
    for (long round = 0; round < rounds; ++round) {
        guard(PROT_READ);
        ++before;
        *(volatile unsigned char*)guarded = 1;
    }
    printf("%ld stores, %ld faults\n", before, faults);
}

/* Each changes a register as well as memory, and must do so once. */
static void restart(void) {
    static _Alignas(16) char handler_stack[65536];
    sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = unguard, .sa_flags = SA_ONSTACK}, NULL);
    long result = 0;

    guard(PROT_READ);
    __asm__ volatile("mov %%rsp, %%rbx; mov %1, %%rsp; push $1; mov %1, %0; sub %%rsp, %0; mov %%rbx, %%rsp"
                     : "=&r"(result)
                     : "r"(guarded + 64)
                     : "rbx", "memory");
    printf("push %ld\n", result);

    guard(PROT_READ);
    __asm__ volatile("mov %%rsp, %%rbx; mov %1, %%rsp; call 1f; 1: mov %1, %0; sub %%rsp, %0; mov %%rbx, %%rsp"
                     : "=&r"(result)
                     : "r"(guarded + 64)
                     : "rbx", "memory");
    printf("call %ld\n", result);

    guard(PROT_READ);
    unsigned char* next = guarded - 5;
    long left = 10;
    __asm__ volatile("rep stosb" : "+D"(next), "+c"(left) : "a"(7) : "memory");
    printf("rep %ld\n", next - guarded);

    *(long*)guarded = 10;
    guard(PROT_READ);
    __asm__ volatile("stc; adcq $5, %0" : "+m"(*(long*)guarded) : : "cc");
    printf("adc %ld\n", *(long*)guarded);

    guard(PROT_READ);
    result = 4;
    __asm__ volatile("xadd %0, %1" : "+r"(result), "+m"(*(long*)guarded) : : "cc");
    printf("xadd %ld %ld\n", result, *(long*)guarded);

    guard(PROT_READ);
    __asm__ volatile("fld1; fld1; faddp; fistpq %0" : "=m"(*(long*)guarded));
    printf("x87 %ld\n%ld faults\n", *(long*)guarded, faults);
}

static volatile char lines[1 << 24];

/* Each round misses 8 times just before a fault. */
static void miss_and_fault(void) {
    signal(SIGSEGV, unguard);
    for (long round = 0; round < rounds; ++round) {
        guard(PROT_READ);
        __asm__ volatile(".irp n, 0, 1, 2, 3, 4, 5, 6, 7; mov 64 * \\n(%0), %%al; .endr; mov %%al, (%1)"
                         :
                         : "r"(lines + round * 8 * 64), "r"(guarded)
                         : "rax", "memory");
    }
}

extern const char division[], after_division[];
static void answer_division(int signal, siginfo_t* fault, void* context) {
    (void)signal;
    greg_t* const registers = ((ucontext_t*)context)->uc_mcontext.gregs;
    if (registers[REG_RIP] != (greg_t)division || fault->si_addr != division || fault->si_code != FPE_INTDIV) _exit(4);
    registers[REG_RAX] = registers[REG_RBX] + 2;
    registers[REG_RIP] = (greg_t)after_division;
}

/* As a language's runtime does. */
__attribute__((noinline)) static void divide(void) {
    handle(SIGFPE, answer_division);
    long quotient = 0;
    __asm__ volatile("mov $40, %%ebx; cqto; division: idiv %1; after_division: mov $1, %%ebx"
                     : "+a"(quotient)
                     : "c"(0L)
                     : "rbx", "rdx", "cc");
    printf("%ld\n", quotient);
}

static void mask_division(int signal, siginfo_t* fault, void* context) {
    (void)signal;
    faults += fault->si_code == FPE_FLTDIV;
    ((ucontext_t*)context)->uc_mcontext.fpregs->mxcsr |= FE_DIVBYZERO << 7;
}

static void trap(void) {
    handle(SIGFPE, mask_division);
    feenableexcept(FE_DIVBYZERO);
    double quotient = 1;
    long steps = 0;
    __asm__ volatile("inc %1; divsd %2, %0; inc %1" : "+x"(quotient), "+r"(steps) : "x"(0.0) : "cc");
    printf("%g after %ld steps and %ld fault\n", quotient, steps, faults);
}

static volatile int rounding_in_handler = -1;
static void edit_context(int signal, siginfo_t* fault, void* pointer) {
    (void)signal;
    (void)fault;
    ucontext_t* const context = pointer;
    rounding_in_handler = fegetround();
    fesetround(FE_DOWNWARD);
    context->uc_mcontext.fpregs->_xmm[5].element[0] += 1;
    context->uc_mcontext.gregs[REG_EFL] |= 1;
    sigaddset(&context->uc_sigmask, SIGUSR2);
}

/* A handler starts with a fresh floating-point unit, and changes the program's state only through its context. */
static void edit(void) {
    handle(SIGTRAP, edit_context);
    fesetround(FE_UPWARD);
    int vector = 41;
    char carry = 0;
    __asm__ volatile("movd %0, %%xmm5; clc; int3; setc %1; movd %%xmm5, %0"
                     : "+r"(vector), "=r"(carry)
                     :
                     : "xmm5", "cc");
    sigset_t blocked;
    sigprocmask(SIG_SETMASK, NULL, &blocked);
    printf("vector %d carry %d blocked %d fresh %d kept %d\n", vector, carry, sigismember(&blocked, SIGUSR2),
           rounding_in_handler == FE_TONEAREST, fegetround() == FE_UPWARD);
}

/* With no handler, and a value that nothing uses. */
static void probe_null(void) { __asm__ volatile("mov 0, %%eax; xor %%eax, %%eax" ::: "rax", "cc"); }

static void give_up(int signal, siginfo_t* cause, void* context) {
    (void)cause, (void)context;
    _exit(signal);
}

/* The simulator needs room on the stack for each of these, and the CPU does not. */
static void test_bits(void) {
    handle(SIGSEGV, give_up);
    long bits = 0;
    __asm__ volatile(
        "mov %%rsp, %%rdx\n"
        "1: sub $256, %%rsp; bts %1, %0; bt %1, %0; dec %1; jnz 1b\n"
        "mov %%rdx, %%rsp"
        : "+r"(bits), "+r"(rounds)
        :
        : "rdx", "cc");
    printf("%ld\n", bits);
}

int main(int argc, char** argv) {
    static const struct Action actions[] = {{"barrier", barrier},  {"restart", restart}, {"miss", miss_and_fault},
                                            {"divide", divide},    {"trap", trap},       {"edit", edit},
                                            {"probe", probe_null}, {"bits", test_bits},  {NULL, NULL}};
    rounds = atol(argv[argc - 1]);
    return run_action(actions, argv[1]);
}
