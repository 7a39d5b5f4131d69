// Checks a configuration against tables of HlOption rows, and fills structs from it.
#ifndef BASE_OPTIONS_H
#define BASE_OPTIONS_H

#include <jansson.h>

#include "base/error.h"
#include "hotloop/option.h"

// Rows for the two types that have no field.
#define OPTION_TREE(name, fallback, help)                                                          \
    { name, HL_OPTION_TREE, 0, fallback, 0, 0, 0, help }
#define OPTION_FIXED(name, fallback, help)                                                         \
    { name, HL_OPTION_FIXED, 0, fallback, 0, 0, 0, help }

typedef struct {
    const HlOption *rows; // ends with a row of zeros
    void *fields;         // the struct that the rows' offsets point into
} OptionGroup;

// Fills the groups' structs from `given`, a mapping, null or NULL. Every key must belong to one of
// the groups. Messages put `prefix`, such as "env_kwargs.", before a key.
// Returns a new mapping with the canonical value of every row but the fixed ones, in table order;
// resolving that again gives the same mapping and fields. Tree values are deep copies. Reals keep
// the digits that JSON_FORMAT writes. A choice that is null is -1.
json_t *options_resolve(const OptionGroup *groups, int group_count, const json_t *given,
                        const char *prefix, Error *error);

bool options_have(const HlOption *rows, const char *name);

// As options_resolve, for one value that stands outside any mapping.
bool option_read(const HlOption *row, void *fields, const json_t *given, const char *prefix,
                 Error *error);

// Frees the tables that options_resolve put into a struct, which must have started as zeros.
// options_resolve does this itself, before it fills a struct and when it fails.
void options_release(OptionGroup group);

// For `list` and the manual: an array of {name, type, default, range, help}, all of them strings.
json_t *options_describe(const HlOption *rows);

#endif
