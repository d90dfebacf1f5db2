// Each allocating line says what its blocks hold. "none" is for those that have no one type.

#include "types_heap.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define APART __attribute__((noinline))
// Each site's blocks are written and read back, so that they miss.
#define USE(count, element)                                    \
    do {                                                       \
        for (size_t i = 0; i < (count); ++i) (element) = i;    \
        __asm__ volatile("" ::: "memory");                     \
        for (size_t i = 0; i < (count); ++i) sum += (element); \
    } while (0)
#define ESCAPE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

struct vec3 {
    double x, y, z;
};
typedef struct {
    struct vec3 position;
    int id;
    char tag[4];
} particle;
struct node {
    struct node* next;
    long key;
};
struct tree {
    struct tree *left, *right;
    long key;
};
struct flags {
    unsigned ready : 1, busy : 1, rest : 14;
    short count;
    union {
        float real;
        int whole;
    };
};
struct text {
    size_t length;
    int letters[];
};
struct header {
    size_t count;
    size_t capacity;
};
struct framed {
    size_t count;
    float* data;
};
struct table {
    size_t count;
    particle* items;
    float* weights;
    struct node** buckets;
};
struct arena {
    char* next;
    size_t left;
};
struct shape {
    int kind;
    int id;
};
struct circle {
    struct shape shape;
    double radius;
};
union cell {
    double real;
    long whole;
};

volatile size_t length = 512;
double sum;
struct vec3* points;
struct node* chains[64];
particle grid[16][32];  // type: particle
uint16_t counts[4096];  // type: uint16_t

static inline void* inlined_malloc(size_t bytes) {
    void* block = malloc(bytes);
    if (block == NULL) abort();
    return block;
}
APART void* xmalloc(size_t bytes) {
    void* block = malloc(bytes);
    if (block == NULL) {
        perror("malloc");
        exit(1);
    }
    return block;
}
APART void* tail_calloc(size_t count, size_t bytes) { return calloc(count, bytes); }
APART void* zeroed(size_t bytes) { return memset(xmalloc(bytes), 0, bytes); }
APART void* aligned(size_t bytes) {
    void* block = NULL;
    return posix_memalign(&block, 64, bytes) == 0 ? block : NULL;
}

APART void plain(size_t n) {
    particle* all = malloc(n * sizeof *all);  // type: particle
    ESCAPE(all);
    USE(n, all[i].id);
    double* values = calloc(n, sizeof(double));  // type: double
    ESCAPE(values);
    USE(n, values[i]);
    struct flags* bits = aligned_alloc(64, n * sizeof *bits);  // type: flags
    ESCAPE(bits);
    USE(n, bits[i].count);
    struct vec3* mapped = mmap(NULL, n * sizeof *mapped, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);  // type: vec3
    USE(n, mapped[i].y);
    float* lined_up = NULL;
    if (posix_memalign((void**)&lined_up, 64, n * sizeof(float)) != 0) return;  // type: float
    USE(n, lined_up[i]);
    union cell* cells = malloc(n * sizeof *cells);  // type: cell
    ESCAPE(cells);
    USE(n, cells[i].whole);
    double(*matrix)[n] = malloc(8 * sizeof *matrix);  // type: double
    ESCAPE(matrix);
    USE(n, matrix[i % 8][i]);
}

APART void wrapped(size_t n) {
    struct vec3* first = inlined_malloc(n * sizeof *first);  // type: vec3
    ESCAPE(first);
    USE(n, first[i].x);
    uint32_t* second = xmalloc(n * sizeof *second);  // type: uint32_t
    USE(n, second[i]);
    particle* third = tail_calloc(n, sizeof *third);  // type: particle
    USE(n, third[i].position.z);
    struct tree* fourth = zeroed(n * sizeof *fourth);  // type: tree
    USE(n, fourth[i].key);
    long* fifth = aligned(n * sizeof *fifth);  // type: long
    USE(n, fifth[i]);
}

APART struct tree* new_tree(int depth) {
    if (depth == 0) return NULL;
    struct tree* tree = malloc(sizeof *tree);  // type: tree
    *tree = (struct tree){new_tree(depth - 1), new_tree(depth - 1), depth};
    return tree;
}
APART struct shape* new_circle(double radius) {
    struct circle* circle = malloc(sizeof *circle);  // type: circle
    *circle = (struct circle){{1, 2}, radius};
    return &circle->shape;
}
APART void fill(struct table* table, size_t n) {
    table->count = n;
    table->items = malloc(n * sizeof(particle));                                     // type: particle
    table->weights = malloc(n * sizeof(float));                                      // type: float
    table->buckets = (struct node**)calloc(n, sizeof(struct node*));                 // type: node*
    for (size_t i = 0; i < n; ++i) table->buckets[i] = malloc(sizeof(struct node));  // type: node
}
APART void make_shorts(short** result, size_t n) { *result = malloc(n * sizeof(short)); }  // type: short

APART void stored(size_t n) {
    struct table table;
    fill(&table, n);
    USE(n, table.items[i].id);
    USE(n, table.weights[i]);
    USE(n, table.buckets[i]->key);
    points = malloc(n * sizeof *points);  // type: vec3
    USE(n, points[i].z);
    for (int i = 0; i < 64; ++i) chains[i] = calloc(1, sizeof(struct node));  // type: node
    USE(64, chains[i]->key);
    int** rows = (int**)malloc(n * sizeof *rows);                       // type: int*
    for (size_t i = 0; i < n; ++i) rows[i] = malloc(32 * sizeof(int));  // type: int
    ESCAPE(rows);
    USE(n, rows[i][i % 32]);
    short* shorts = NULL;
    make_shorts(&shorts, n);
    USE(n, shorts[i]);
}

APART void growing(size_t n) {
    struct vec3* all = NULL;
    for (size_t count = 1; count <= n; count *= 2) {
        struct vec3* larger = realloc(all, count * sizeof *all);  // type: vec3
        if (larger == NULL) abort();
        all = larger;
        USE(count, all[i].x);
    }
    for (size_t count = n; count < n + 3; ++count) {
        struct text* text = malloc(sizeof *text + count * sizeof(int));  // type: text
        text->length = count;
        ESCAPE(text);
        USE(count, text->letters[i]);
    }
}

static void* take(struct arena* arena, size_t bytes) {
    if (arena->left < bytes) *arena = (struct arena){malloc(48 << 10), 48 << 10};
    arena->left -= bytes;
    arena->next += bytes;
    return arena->next - bytes;
}

APART void mixed(size_t n, struct arena* arena) {
    struct header* header = malloc(sizeof *header + n * sizeof(double));  // type: none
    *header = (struct header){n, n};
    ESCAPE(header);
    USE(n, ((double*)(header + 1))[i]);
    struct framed* framed = malloc(sizeof *framed + n * sizeof(float));  // type: none
    *framed = (struct framed){n, (float*)(framed + 1)};
    ESCAPE(framed);
    USE(n, framed->data[i]);
    double* reals = malloc(n * (sizeof(double) + sizeof(int)));  // type: none
    int* wholes = (int*)(reals + n);
    ESCAPE(reals);
    USE(n, reals[i]);
    USE(n, wholes[i]);
    char* raw = malloc(n * sizeof(struct node));  // type: none
    ESCAPE(raw);
    USE(n, *(long*)(raw + 16 * i));
    for (size_t i = 0; i < n; ++i) {
        struct node* node = take(arena, sizeof *node);  // type: none
        struct vec3* point = take(arena, sizeof *point);
        point->x = (double)(node->key = 1);
        ESCAPE(node);
    }
}

// gcc merges these two.
APART static struct node* new_node(void) { return malloc(sizeof(struct node)); }
APART static struct header* new_header(void) { return malloc(sizeof(struct header)); }

APART void merged(void) {
    for (int i = 0; i < 64; ++i) {
        ESCAPE(new_node());    // type: none or node
        ESCAPE(new_header());  // type: none or header
    }
}

int main(void) {
    const char* const heap = sbrk(0);
    struct arena arena = {0};
    plain(length);
    wrapped(length);
    stored(length);
    growing(length);
    merged();
    mixed(length, &arena);
    ESCAPE(new_tree(8));
    for (int i = 0; i < 64; ++i) ESCAPE(new_circle(i));
    USE(512, grid[i >> 5][i % 32].id);
    USE(4096, counts[i]);
    miss_in_every_block(heap);
    return 0;
}
