// Reads configurations into jansson trees. Every result is a new reference, or NULL on failure.
#ifndef BASE_CONFIG_H
#define BASE_CONFIG_H

#include <jansson.h>

#include "base/error.h"

// Both limits apply with aliases expanded.
enum { CONFIG_MAX_BYTES = 16 << 20, CONFIG_MAX_DEPTH = 64 };

// One YAML or JSON value. `source` names the text in messages.
json_t *config_parse(const char *text, size_t size, const char *source, Error *error);

// A YAML or JSON file whose top level is a mapping.
json_t *config_read(const char *path, Error *error);

// Like config_read, but a duplicate key or an unknown tag invalidates only the top-level entry that
// has it. `faults` gets the message under that entry's key.
json_t *config_read_entries(const char *path, json_t *faults, Error *error);

// Expands a file's dotted keys into nested mappings, as config_assign does.
bool config_follow_dots(json_t *config, Error *error);
// Puts the home folder into every string that starts with ~/, as config_assign does.
void config_expand_home(json_t *tree);

// Python's literals, as RL Zoo writes them inside strings: dict(a=1), {'a': 1}, lists, tuples,
// numbers, strings, True, False and None. A dotted name such as nn.ReLU becomes a string.
json_t *config_parse_python(const char *text, Error *error);

// Replaces a string under `key` that spells a Python dict by the mapping it stands for.
bool config_expand(json_t *config, const char *key, Error *error);

// Applies "KEY=VALUE", where VALUE is YAML and a dotted KEY reaches inside mappings. On the way it
// expands Python dicts, and replaces null, booleans and missing keys by mappings.
bool config_assign(json_t *config, const char *assignment, Error *error);
// Like config_assign, but a mapping is merged into an existing one less than `depth` levels down.
bool config_merge(json_t *config, const char *assignment, int depth, Error *error);

#endif
