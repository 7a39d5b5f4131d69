#include "kernels/device/library.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/common.h"
#include "base/file.h"

// Folders below an installation prefix where NVIDIA's libraries are found.
static const char *const folders[] = {"lib64", "lib", "lib/python3*/*-packages/nvidia/*/lib"};

static void *open_below(const char *prefix, const char *file) {
    void *library = NULL;
    for (int i = 0; prefix && *prefix && !library && i < COUNT_OF(folders); i++) {
        glob_t found = {0};
        glob(path_join(path_join(prefix, folders[i]).text, file).text, GLOB_TILDE, NULL, &found);
        for (size_t j = 0; j < found.gl_pathc && !library; j++)
            library = dlopen(found.gl_pathv[j], RTLD_NOW | RTLD_LOCAL);
        globfree(&found);
    }
    return library;
}

static void *search(const char *file) {
    const char *prefixes[] = {getenv("CUDA_HOME"), getenv("VIRTUAL_ENV"), getenv("CONDA_PREFIX"),
                              "/usr/local/cuda", "~/.local"};
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    for (int i = 0; !library && i < COUNT_OF(prefixes); i++)
        library = open_below(prefixes[i], file);

    // Each folder on PATH is the bin/ of some prefix, and the user's Python is among them.
    char *path = getenv("PATH") ? strdup(getenv("PATH")) : NULL;
    for (char *rest = path; !library && rest;) {
        const char *folder = strsep(&rest, ":");
        if (folder[0] == '/') library = open_below(path_join(folder, "..").text, file);
    }
    free(path);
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
