// Actions as people write them: one on each line, its components apart.
#ifndef SIM_ACTION_TEXT_H
#define SIM_ACTION_TEXT_H

#include "base/table.h"
#include "hotloop/env.h"

// All but lines.file, lines.name and space start as zeros.
typedef struct {
    LineReader lines;
    const HlActionSpace *space;
    int64_t actions; // read so far
    // What a heading said.
    char separator;
    int columns;
    bool holds_action[TABLE_MAX_CELLS];
} ActionReader;

// Components may be parted by spaces, commas, semicolons or tabs, and stand in brackets or quotes.
// Empty lines and comments after '#' are passed over. Under a heading, only the columns with
// "action" in their names are read.
ReadResult action_read(ActionReader *reader, HlAction *action, Error *error);

#endif
