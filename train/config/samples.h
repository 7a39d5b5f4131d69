// The files of samples/, which the build puts into the binary.
#ifndef TRAIN_CONFIG_SAMPLES_H
#define TRAIN_CONFIG_SAMPLES_H

#include <stdio.h>

#include "base/embedded.h"
#include "base/text.h"

// Configurations, whose first line is a comment that says what each is, and environments.
extern const Embedded samples[], sample_environments[];

// Without its folder and its extension.
static inline ShortText sample_name(const Embedded *sample) {
    const char *file = strrchr(sample->path, '/') + 1;
    ShortText name;
    snprintf(name.text, sizeof name.text, "%.*s", (int)strcspn(file, "."), file);
    return name;
}

#endif
