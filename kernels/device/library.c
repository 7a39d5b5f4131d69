// Finds and loads shared libraries with dlopen.
#include "kernels/device/library.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/prefixes.h"

static bool try_to_open(const char *path, void *library) {
    return (*(void **)library = dlopen(path, RTLD_NOW | RTLD_LOCAL)) != NULL;
}

static void *search(const char *file) {
    static const char *const folders[] = {"lib64", "lib", PYTHON_PACKAGES "/nvidia/*/lib", NULL};
    void *library;
    const PrefixSearch below = {folders, file, try_to_open, &library};
    if (!try_to_open(file, &library) && !prefix_search(&below, getenv("CUDA_HOME")))
        prefixes_search(&below, "/usr/local/cuda");
    return library;
}

void library_open_beside(void *library, const char *file) {
    Path folder;
    if (dlinfo(library, RTLD_DI_ORIGIN, folder.text) == 0)
        dlopen(path_join(folder.text, file).text, RTLD_NOW | RTLD_LOCAL);
}

void *library_open(const char *file, const LibrarySymbol *symbols, int count, Error *error) {
    void *library = search(file);
    if (!library) {
        error_set(error, ERROR_INPUT, "cannot load %s; put its folder on LD_LIBRARY_PATH", file);
        return NULL;
    }
    for (int i = 0; i < count; i++) {
        void *address = dlsym(library, symbols[i].name);
        if (!address) {
            error_set(error, ERROR_INPUT, "%s has no %s; install a newer one", file,
                      symbols[i].name);
            return NULL;
        }
        memcpy(symbols[i].slot, &address, sizeof address);
    }
    return library;
}
