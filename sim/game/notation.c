// Parses moves and files of positions, including the forms that spreadsheets export.
#include "sim/game/notation.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/columns.h"
#include "base/common.h"
#include "sim/game/game.h"

#define BETWEEN_MOVES " \t\n,;\"'[]()"

bool moves_are_cells(const EnvConfig *env_config) {
    const Extent board = game_board(env_config);
    const int32_t more = env_config->spec.actions.choices[0] - extent_pixels(board);
    return (more == 0 || more == 1) && board.width > 1 && board.width <= 26;
}

int32_t move_parse(const EnvConfig *env_config, const char *word) {
    const Extent board = game_board(env_config);
    const int32_t moves = env_config->spec.actions.choices[0], cells = extent_pixels(board);
    const bool named = moves_are_cells(env_config) && isalpha((unsigned char)word[0]);
    if (named && strcasecmp(word, "pass") == 0) return cells < moves ? cells : -1;
    // A spreadsheet may write 3 as 3.0.
    const char *digits = word + named, *end = digits + strspn(digits, "0123456789");
    if (end == digits || end - digits > 9 || (*end && strcmp(end, ".0") != 0)) return -1;
    const int32_t number = (int32_t)strtol(digits, NULL, 10), column = tolower(word[0]) - 'a';
    if (!named) return number < moves ? number : -1;
    const bool exists = number >= 1 && number <= board.height && column < board.width;
    return exists ? (number - 1) * board.width + column : -1;
}

typedef struct {
    const EnvConfig *env_config;
    LineReader *lines;
    FILE *positions, *moves;
    int64_t move_count;
    Columns columns;
    // Of the last title, which may be a heading that names no moves.
    char title_separator;
    int title_cells;
    int indent; // the count of empty cells before the first position's moves
} Reading;

static bool starts_with_move(const EnvConfig *env_config, const char *text) {
    char word[16];
    text += strspn(text, BETWEEN_MOVES);
    snprintf(word, sizeof word, "%.*s", (int)strcspn(text, BETWEEN_MOVES), text);
    return move_parse(env_config, word) >= 0 || strcmp(word, "-") == 0;
}

// A title starts with a word, and none of its cells starts with a move.
static bool read_title(Reading *r) {
    const char *text = r->lines->text, *first = text + strspn(text, BETWEEN_MOVES);
    char separator = table_separator(text);
    if (r->columns.count > 0 && strchr(text, r->columns.separator))
        separator = r->columns.separator;
    TableRow row;
    table_split(&row, text, separator);
    if (!(first[0] & 0x80) &&
        !(isalpha((unsigned char)first[0]) && isalpha((unsigned char)first[1])))
        return false;
    for (int i = 0; i < MIN(row.count, TABLE_MAX_CELLS); i++)
        if (starts_with_move(r->env_config, row.cells[i])) return false;
    if (r->columns.count > 0 && separator == r->columns.separator &&
        row.count == r->columns.width && row.filled > 1)
        return false;
    r->title_separator = separator;
    r->title_cells = row.filled > 1 ? row.count : 0;
    return true;
}

// Without a clear column of moves, a table's row numbers or scores would be read as moves.
static bool check_heading(const Reading *r, Error *error) {
    if (r->columns.count > 1 && !r->columns.numbered)
        return FAIL_INPUT(
            error, "both column %d and column %d could hold the moves; call just one `moves`",
            r->columns.indices[0] + 1, r->columns.indices[1] + 1);
    TableRow row;
    table_split(&row, r->lines->text, r->title_separator);
    return r->columns.count > 0 || row.count != r->title_cells ||
           FAIL_INPUT(error, "the line above it has as many cells, and names no moves; call their "
                             "column `moves`, or put '#' before a title");
}

// A missing move would give every later one to the other player.
static bool check_gaps(Reading *r, const char *text, bool is_first, Error *error) {
    TableRow row;
    table_split(&row, text, r->columns.count > 1 ? '\t' : table_separator(text));
    const int cells = MIN(row.filled, TABLE_MAX_CELLS);
    if (is_first && r->columns.count == 0)
        while (r->indent < cells && !row.cells[r->indent][0]) r->indent++;
    for (int i = 0; i < cells; i++)
        if (!row.cells[i][0] != (i < r->indent))
            return FAIL_INPUT(error, "%s; fill in the missing move, or remove the empty cell",
                              i < r->indent ? "the first position starts in a later cell"
                                            : "a move follows an empty cell");
    return true;
}

static bool read_position(Reading *r, struct Listed *position, bool is_first, Error *error) {
    char *text = r->lines->text, *rest;
    int empty;
    if (!columns_select(&r->columns, text, &empty, error) || !check_gaps(r, text, is_first, error))
        return false;
    const bool is_empty_list = strstr(text, "[]") != NULL;
    const char *word = strtok_r(text, BETWEEN_MOVES, &rest);
    if (!word && !is_empty_list) return FAIL_INPUT(error, "it has no moves; write the start as -");
    if (word && strcmp(word, "-") == 0 && !rest[strspn(rest, BETWEEN_MOVES)]) return true;
    for (; word; word = strtok_r(NULL, BETWEEN_MOVES, &rest), position->plies++) {
        const int32_t move = move_parse(r->env_config, word);
        if (move < 0)
            return FAIL_INPUT(
                error, "'%.40s' is illegal: the moves of %s are 0 to %d, with spaces between", word,
                r->env_config->registration->id, r->env_config->spec.actions.choices[0] - 1);
        fwrite(&(uint16_t){(uint16_t)move}, sizeof(uint16_t), 1, r->moves);
    }
    r->move_count += position->plies;
    return true;
}

static bool read_line(Reading *r, PositionList *list, Error *error) {
    static const char *const headings[] = {
        "^moves$", "^(move|ply)[^a-z]*[0-9][^a-z]*$", "^position$", "moves", "position", NULL};
    const ReadResult heading =
        list->count ? READ_END : columns_read_heading(&r->columns, r->lines, headings, error);
    if (heading == READ_ONE) r->title_cells = 0;
    if (heading == READ_ONE && r->columns.count == 0) list->title_line = r->lines->line;
    if (heading != READ_END) return heading == READ_ONE;
    if (columns_row_is_blank(&r->columns, r->lines->text, " \t,;\"")) return true;
    if (!list->count && read_title(r)) return list->title_line = r->lines->line, true;
    if (!list->count && !check_heading(r, error)) return false;
    struct Listed position = {r->lines->line, r->move_count, 0};
    if (!read_position(r, &position, !list->count, error)) return false;
    fwrite(&position, sizeof position, 1, r->positions);
    return (++list->count <= MOST_POSITIONS && r->move_count <= MOST_LISTED_MOVES) ||
           FAIL_INPUT(error, "a file holds up to %d positions and %d moves; split it",
                      MOST_POSITIONS, MOST_LISTED_MOVES);
}

bool positions_read(PositionList *list, const EnvConfig *env_config, LineReader *lines,
                    Error *error) {
    size_t sizes[2];
    Reading r = {env_config, lines,
                 .positions = open_memstream((char **)&list->positions, &sizes[0]),
                 open_memstream((char **)&list->moves, &sizes[1])};
    ReadResult result = READ_FAILED;
    bool ok = r.positions && r.moves, kept = ok;
    while (ok && (result = table_read_row(lines, error)) == READ_ONE)
        ok = read_line(&r, list, error) || table_fail_at(lines, error);
    if (r.positions) kept &= !ferror(r.positions), kept &= fclose(r.positions) == 0;
    if (r.moves) kept &= !ferror(r.moves), kept &= fclose(r.moves) == 0;
    if (!kept) return FAIL_RUNTIME(error, "out of memory");
    return ok && result == READ_END &&
           (list->count ||
            FAIL_INPUT(error, "%s has no position%s; each is a line of moves, or -", lines->name,
                       list->title_line ? ": from line 1 on it holds words, and no moves" : ""));
}

void positions_close(PositionList *list) {
    free(list->positions);
    free(list->moves);
    *list = (PositionList){0};
}
