// Actions as people write them: one on each line, its components apart.
#ifndef SIM_ACTION_TEXT_H
#define SIM_ACTION_TEXT_H

#include <stdio.h>

#include "base/error.h"
#include "hotloop/env.h"

enum { ACTION_LINE_BYTES = 8192 };

typedef struct {
    FILE *file;
    const char *name; // for messages
    const HlActionSpace *space;
    int64_t line, actions; // read so far
} ActionReader;

typedef enum { ACTION_READ, ACTION_END, ACTION_FAILED } ActionResult;

// Components may be parted by spaces, commas, semicolons or tabs, and stand in brackets or quotes.
// Empty lines, comments after '#', and a heading that says "action" are passed over.
ActionResult action_read(ActionReader *reader, HlAction *action, Error *error);

#endif
