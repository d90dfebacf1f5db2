/* `doctor`'s known answer: reading N fresh pages takes N page faults, N load misses and at least N instructions. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char** argv) {
    if (argc != 2) return 2;
    const size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    const size_t bytes = (strtoul(argv[1], NULL, 10) + 1) * page_bytes;
    char* memory = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return 1;
    madvise(memory, bytes, MADV_NOHUGEPAGE);
    int sum = 0;
    for (size_t offset = 0; offset < bytes; offset += page_bytes) sum += ((volatile char*)memory)[offset];
    return sum;
}
