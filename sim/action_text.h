// Reads actions from text: one action on each line, with separators between its components.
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

// Components may be separated by spaces, commas, semicolons or tabs, and be in brackets or quotes.
// Empty lines and comments after '#' are skipped. Under a header row, only the columns with
// "action" in their names are read, in the order of their numbers. Title lines may precede it.
ReadResult action_read(ActionReader *reader, HlAction *action, Error *error);

#endif
