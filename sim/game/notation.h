// Moves and positions as people write them.
#ifndef SIM_GAME_NOTATION_H
#define SIM_GAME_NOTATION_H

#include "base/table.h"
#include "sim/env_config.h"

// Whether the first moves are the board's cells, which then have names such as d3. One move more is
// called `pass`.
bool moves_are_cells(const EnvConfig *env_config);
// From an index or a name, in any letter case. -1 if it is none of the game's moves.
int32_t move_parse(const EnvConfig *env_config, const char *word);

enum { MOST_POSITIONS = 1000000, MOST_LISTED_MOVES = 1 << 26 };

// It starts as zeros, and can be closed at any stage.
typedef struct {
    int64_t count;
    struct Listed {
        int64_t line, first; // in the file, and in `moves`
        int32_t plies;
    } * positions;
    uint16_t *moves;
    int64_t title_line; // the last one that was passed over, or 0
} PositionList;

// A line holds the moves from the start, apart by spaces, commas, semicolons or tabs, or `-` for
// none. Empty lines and comments after '#' are passed over, and so are lines of words at the top.
// Under a heading, only the column with "moves" or "position" in its name is read, or those such
// as move_1 and move_2 in the order of their numbers.
bool positions_read(PositionList *list, const EnvConfig *env_config, LineReader *lines,
                    Error *error);
void positions_close(PositionList *list);

#endif
