/* particles.c, with `x` and `mass` split off as `countersign record` advises. */
#include <stdio.h>
#include <stdlib.h>

enum { count = 1000000 };

struct particle {
    double x;
    double mass;
};

struct particle_details {
    char name[48];
    double colour[4];
    double history[4];
};

static double centre_of_mass(const struct particle* particles, int first) {
    double moment = 0;
    double mass = 0;
    for (int i = first; i < count; ++i) {
        moment += particles[i].x * particles[i].mass;
        mass += particles[i].mass;
    }
    return moment / mass;
}

int main(int argc, char** argv) {
    const int steps = argc > 1 ? atoi(argv[1]) : 50;
    struct particle* particles = calloc(count, sizeof *particles);
    struct particle_details* details = calloc(count, sizeof *details);
    for (int i = 0; i < count; ++i) {
        particles[i].x = i % 100;
        particles[i].mass = 1 + i % 7;
        details[i].name[0] = 'p';
    }
    double sum = 0;
    for (int step = 0; step < steps; ++step) sum += centre_of_mass(particles, step);
    printf("%g %s\n", sum, details[steps % count].name);
    free(details);
    free(particles);
    return 0;
}
