// Loads ./plugin.so twice, and runs its argument in between.
#include <dlfcn.h>
#include <stdlib.h>

static int run_plugin(void) {
    void* plugin = dlopen("./plugin.so", RTLD_NOW);
    if (plugin == NULL) return 1;
    ((void (*)(void))dlsym(plugin, "entry"))();
    return dlclose(plugin);
}

int main(int count, char** arguments) {
    return count < 2 || run_plugin() != 0 || system(arguments[1]) != 0 || run_plugin() != 0;  // NOLINT(cert-env33-c)
}
