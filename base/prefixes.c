#include "base/prefixes.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

bool prefix_search(const PrefixSearch *search, const char *prefix) {
    bool taken = false;
    for (const char *const *folder = search->folders; prefix && *prefix && *folder && !taken;
         folder++) {
        glob_t found = {0};
        glob(path_join(path_join(prefix, *folder).text, search->file).text, GLOB_TILDE, NULL,
             &found);
        for (size_t i = 0; i < found.gl_pathc && !taken; i++)
            taken = search->take(found.gl_pathv[i], search->context);
        globfree(&found);
    }
    return taken;
}

bool prefixes_search_variable(const PrefixSearch *search, const char *name, const char *suffix) {
    char *list = getenv(name) ? strdup(getenv(name)) : NULL;
    bool taken = false;
    for (char *rest = list; !taken && rest;) {
        const char *folder = strsep(&rest, ":");
        if (folder[0] == '/') taken = prefix_search(search, path_join(folder, suffix).text);
    }
    free(list);
    return taken;
}

// Each folder on PATH is the bin/ of some prefix, and the user's Python is among them.
bool prefixes_search(const PrefixSearch *search, const char *usual) {
    return prefix_search(search, getenv("VIRTUAL_ENV")) ||
           prefix_search(search, getenv("CONDA_PREFIX")) || prefix_search(search, usual) ||
           prefix_search(search, "~/.local") || prefixes_search_variable(search, "PATH", "..");
}
