// The parts of config.h that deal with YAML.
#ifndef BASE_CONFIG_YAML_H
#define BASE_CONFIG_YAML_H

#include <yaml.h>

#include "base/config.h"

#define CONFIG_TOO_DEEP "nested deeper than the limit of %d levels"

typedef struct {
    const char *text;
    size_t size;
    const char *name;
    json_t *faults; // as in config_read_entries, or NULL
} ConfigSource;

// On failure *line is the line at fault, from 1.
json_t *config_parse_yaml(const ConfigSource *source, size_t *line, Error *error);

// A hint for a common mistake on this line, or NULL if it has none.
const char *config_hint(const ConfigSource *source, size_t line);

// Turns libyaml's failure into a message for the user, and returns the line at fault.
size_t config_explain(const ConfigSource *source, const yaml_parser_t *parser,
                      size_t last_scalar_line, Error *error);

#endif
