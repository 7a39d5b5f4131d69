// Looks for files in the places where pip, conda and toolkits install them.
#ifndef BASE_PREFIXES_H
#define BASE_PREFIXES_H

#include <stdbool.h>

#define PYTHON_PACKAGES "lib/python3*/*-packages"

typedef struct {
    const char *const *folders; // patterns below a prefix; ends with NULL
    const char *file;
    bool (*take)(const char *path, void *context); // true ends the search
    void *context;
} PrefixSearch;

// Each is true if a file was taken. A prefix may be NULL or empty.
bool prefix_search(const PrefixSearch *search, const char *prefix);
// Searches the active venv, conda's prefix, `usual`, the user's own, then those of PATH.
bool prefixes_search(const PrefixSearch *search, const char *usual);
// Searches the folders in a variable such as PATH, with `suffix` joined to each.
bool prefixes_search_variable(const PrefixSearch *search, const char *name, const char *suffix);

#endif
