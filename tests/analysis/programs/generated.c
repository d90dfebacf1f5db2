// Runs a loop from fresh memory, and names it for perf as JITs do. It prints the map's path.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static char data[1 << 24];

__asm__(
    ".pushsection .rodata\n"
    "code: xor %eax, %eax\n"
    "1: movb $1, (%rdi, %rax)\n"
    "add $4096, %rax\n"
    "cmp $0x1000000, %rax\n"
    "jb 1b\n"
    "ret\n"
    "code_end: .popsection");
extern const char code[], code_end[];

int main(int count, char** names) {
    const size_t size = (size_t)(code_end - code);
    char* start = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(start, code, size);
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE* map = fopen(path, "w");
    if (map == NULL) return 1;
    for (int i = 1; i < count; ++i) fprintf(map, "%p %zx %s\n", (void*)start, size, names[i]);
    fclose(map);
    puts(path);
    ((void (*)(char*))start)(data);
}
