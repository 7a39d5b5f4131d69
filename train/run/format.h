// The kinds of safetensors file in a run folder, and their versions.
#ifndef TRAIN_RUN_FORMAT_H
#define TRAIN_RUN_FORMAT_H

#include "base/safetensors.h"
#include "sim/vec_env.h"

typedef enum { FORMAT_POLICY, FORMAT_CHECKPOINT, FORMAT_HALL } Format;

// The metadata that every such file starts with.
json_t *format_metadata(Format format, const json_t *config);

// Metadata holds only strings, so a tree is kept as JSON text. This releases the tree.
void format_put_tree(json_t *metadata, const char *key, json_t *tree, size_t flags);
// NULL if the file has no such entry.
json_t *format_get_tree(const Safetensors *file, const char *key);

// A new mapping with these of a configuration's keys.
json_t *format_pick_keys(const json_t *config, const char *const *keys, int count);
// Sets them as the entry "network" of a policy's file has them.
bool format_config_from_network(json_t *config, const char *path, const char *const *keys,
                                int count, Error *error);

void format_put_spaces(json_t *metadata, const EnvConfig *env_config);

// These refuse a file whose entry differs from `ours`, or whose spaces are not the environment's.
bool format_check_entry(const Safetensors *file, const json_t *ours, const char *key,
                        const char *hint, const char *path, Error *error);
bool format_check_spaces(const Safetensors *file, const EnvConfig *env_config, const char *path,
                         Error *error);

// Refuses a file of another kind, of another algorithm or of a later version. A policy may lack
// all of that, as a state_dict saved by another program does.
Safetensors *format_open(Format format, const char *path, const json_t *config, Error *error);
// Whether a file that has a version is of version 1.
bool format_is_first(const Safetensors *file);

#endif
