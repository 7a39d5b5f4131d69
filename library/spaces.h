// What an instance observes and does.
#ifndef LIBRARY_SPACES_H
#define LIBRARY_SPACES_H

#include "hotloop/hotloop.h"
#include "sim/vec_env.h"

struct HlSpaces {
    EnvConfig env_config;
};

// Fills the spec and the observation from a policy file's metadata, with no environment behind
// them. A file does not say whether it met masks, so the observation has room for one wherever
// there are choices.
bool spaces_read(HlSpaces *spaces, const Safetensors *file, const char *path, Error *error);

size_t spaces_observation_bytes(const HlSpaces *spaces);

#endif
