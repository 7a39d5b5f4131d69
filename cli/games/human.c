#include "cli/games/human.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static char mark_of(int32_t ply) { return ply % 2 ? 'O' : 'X'; }

static bool is_legal(const Human *h, int32_t move) {
    return move >= 0 && !h->position.over && obs_mask(&h->game->rules.obs, h->obs)[move];
}

static void print_move(const Human *h, int32_t move) {
    const Extent board = h->game->board;
    fprintf(stderr, "%d", move);
    if (!moves_are_cells(h->game->env_config)) return;
    if (move == extent_pixels(board)) fputs(" (pass)", stderr);
    else fprintf(stderr, " (%c%d)", 'a' + move % board.width, move / board.width + 1);
}

// X moves first. Where cells are moves, a star marks the legal ones.
static void print_board(const Human *h) {
    const Extent board = h->game->board;
    const bool named = moves_are_cells(h->game->env_config);
    fputs("\n   ", stderr);
    for (int32_t column = 0; column < board.width; column++)
        fprintf(stderr, named ? "  %c" : "%3d", named ? 'a' + column : column);
    for (int32_t cell = 0; cell < extent_pixels(board); cell++) {
        if (cell % board.width == 0)
            fprintf(stderr, named ? "\n%3d" : "\n   ", cell / board.width + 1);
        const float piece = h->obs[cell * board.channels];
        fprintf(stderr, "  %c",
                piece != 0                   ? mark_of(h->position.ply + (piece < 0))
                : named && is_legal(h, cell) ? '*'
                                             : '.');
    }
    fputs("\n\n", stderr);
}

bool human_watch(void *human, int64_t game, const Position *position, const float *obs,
                 Error *error) {
    Human *h = human;
    const Position *p = &h->position;
    if (!queue_download(h->queue, &h->position, position, sizeof h->position, error) ||
        !queue_download(h->queue, h->obs, obs, sizeof(float) * h->game->rules.obs.words, error))
        return false;
    h->shown = position;
    if (p->ply == 0) {
        fprintf(stderr, "game %lld: the %s player is X, and starts\n", (long long)game + 1,
                game % 2 ? "second" : "first");
    } else {
        fprintf(stderr, "%c plays ", mark_of(p->ply - 1));
        print_move(h, p->move);
        fputc('\n', stderr);
    }
    print_board(h);
    if (p->over && p->result == 0) fputs("a draw\n", stderr);
    else if (p->over) fprintf(stderr, "%c wins\n", mark_of(p->ply - (p->result > 0)));
    return true;
}

static bool ask(Human *h, int32_t *move, Error *error) {
    for (;;) {
        fprintf(stderr, "%c to move; legal:", mark_of(h->position.ply));
        for (int32_t i = 0; i < h->game->rules.moves; i++)
            if (is_legal(h, i)) fputc(' ', stderr), print_move(h, i);
        fputs("\n> ", stderr);
        const ReadResult result = table_read_line(&h->lines, error);
        if (result == READ_FAILED) return false;
        TableRow row;
        table_split(&row, h->lines.text, 0);
        char *const *word = row.cells;
        if (result == READ_END)
            return FAIL_INPUT(error, "standard input ended before the game was over");
        if (strcasecmp(*word, "quit") == 0) return FAIL_RUNTIME(error, "the match was given up");
        *move = move_parse(h->game->env_config, *word);
        if (is_legal(h, *move)) return true;
        fputs("that is not a legal move; try again, or type quit\n", stderr);
    }
}

// A match holds its games in pairs, and only one game of the pair is being played.
static const Decision *decide(void *human, const Turn *turn, Queue *queue) {
    Human *h = human;
    Decision decision = {.move = MOVE_NONE};
    const bool plays = turn->positions == h->shown;
    Error error;
    if ((plays && !h->position.over && !ask(h, &decision.move, &error)) ||
        !queue_upload(queue, h->decision + plays, &decision, sizeof decision, &error))
        queue->error = error;
    return h->decision + plays;
}

Player human_as_player(Human *h) { return (Player){decide, h}; }

void human_plan(Human *h, const Game *game, Queue *queue, Memory *memory) {
    *h = (Human){game, queue, .lines = {stdin, "standard input"}};
    MEMORY_ADD(memory, h->decision, 2);
}

bool human_open(Human *h, Error *error) {
    h->obs = calloc((size_t)h->game->rules.obs.words, sizeof *h->obs);
    return h->obs || FAIL_RUNTIME(error, "out of memory");
}

void human_close(Human *h) { free(h->obs); }
