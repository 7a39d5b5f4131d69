// Actions as people write them: one on each line, its components apart.
#ifndef SIM_ACTION_TEXT_H
#define SIM_ACTION_TEXT_H

#include "base/columns.h"
#include "hotloop/env.h"

// All but lines.file, lines.name and space start as zeros.
typedef struct {
    LineReader lines;
    const HlActionSpace *space;
    int64_t actions; // read so far
    Columns columns;
} ActionReader;

// Components may be parted by spaces, commas, semicolons or tabs, and stand in brackets or quotes.
// Empty lines and comments after '#' are passed over. Under a heading, only the columns with
// "action" in their names are read, in the order of their numbers. Titles may stand above it.
ReadResult action_read(ActionReader *reader, HlAction *action, Error *error);

#endif
