// Moves and positions as people write them.
#ifndef SIM_GAME_NOTATION_H
#define SIM_GAME_NOTATION_H

#include "base/table.h"
#include "sim/env_config.h"

// Whether the moves are the board's cells, and so have names such as d3. There may be one extra
// move, called `pass`.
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
    int64_t title_line; // the last title line that was skipped, or 0
} PositionList;

// A line holds the moves from the start, separated by spaces, commas, semicolons or tabs, or `-`
// for none. Empty lines, comments after '#' and title lines are skipped. Under a header row, only
// the column with "moves" or "position" in its name is read, or columns such as move_1 and move_2
// in the order of their numbers.
bool positions_read(PositionList *list, const EnvConfig *env_config, LineReader *lines,
                    Error *error);
void positions_close(PositionList *list);

#endif
