// A run's or a sweep's folder may come from someone else. C code that it holds or names is run only
// if this user has trained the same text, or has vouched for it.
#ifndef SIM_JIT_TRUST_H
#define SIM_JIT_TRUST_H

#include "base/error.h"

// Where a run or a sweep keeps its copies of an environment's files.
#define ENV_FOLDER "environment"

// Whether hotloop has saved a run or a sweep in this folder.
bool trust_is_saved(const char *folder);
// Whether the file lies among such a folder's copies.
bool trust_is_copy(const char *path);

// The user vouches for all code that this process opens from now on.
void trust_grant(void);
// The user named this source's file, so this process may also run copies of it.
void trust_note(const char *text);
// Records on disk that later processes may run this source too.
void trust_remember(const char *text);
// For code from a folder. `text` is what source_read gave.
bool trust_check(const char *path, const char *text, Error *error);

#endif
