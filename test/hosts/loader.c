/* usage: loader PLUGIN. Calls its `main`, and keeps its symbols out of the global scope. */
#include <dlfcn.h>

int main(int argc, char **argv) {
    int (*run)(void) = 0;
    void *plugin = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : 0;
    *(void **)&run = plugin ? dlsym(plugin, "main") : 0;
    return run ? run() : 2;
}
