// A user's environment as one text that stands alone.
#ifndef SIM_JIT_SOURCE_H
#define SIM_JIT_SOURCE_H

#include <stdio.h>

#include "base/embedded.h"
#include "base/error.h"

enum { SOURCE_MAX_BYTES = 16 << 20 };

// All that a user's file is compiled with.
extern const Embedded environment_headers[];

// The file, with the headers that it includes from beside it put in their places, between #line
// directives whose paths start at the file's folder. The caller frees it.
char *source_read(const char *path, Error *error);

// The inside of a string literal.
void source_quote(FILE *out, const char *text);

#endif
