// Usage: peer-search GAME GAMES PLIES SIMULATIONS CONSIDERED
// Plays games by Gumbel search with the fixed evaluator, and prints a line of JSON for each search.
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/boards.h"

static void print_search(const Boards *b, int32_t game) {
    const struct Searched *s = &b->searched[game];
    json_t *noise = json_array(), *visits = json_array(), *policy = json_array();
    for (int32_t move = 0; move < b->game.rules.moves; move++) {
        json_array_append_new(noise, text_json_float(s->noise[move]));
        json_array_append_new(visits, json_integer(s->visits[move]));
        json_array_append_new(policy, text_json_float(s->policy[move]));
    }
    json_t *line = json_pack("{s:i, s:o, s:o, s:o}", "move", s->decision.move, "noise", noise,
                             "visits", visits, "policy", policy);
    json_dumpf(line, stdout, JSON_FORMAT);
    putchar('\n');
    json_decref(line);
}

int main(int argc, char **argv) {
    if (argc != 6)
        return fputs("usage: peer-search GAME GAMES PLIES SIMULATIONS CONSIDERED\n", stderr), 2;
    int32_t numbers[4];
    for (int i = 0; i < 4; i++) numbers[i] = (int32_t)strtol(argv[2 + i], NULL, 10);
    const SearchSettings settings = {MCTS_GUMBEL, numbers[2], .considered = numbers[3],
                                     1,           0.1f,       50};
    Device device = {0};
    Queue queue = {0};
    Boards b = {0};
    Error error = {0};
    int32_t *moves = calloc((size_t)numbers[0], sizeof *moves);
    bool ok = moves && device_open(&device, "cpu", 1, &error) &&
              queue_open(&queue, &device, &error) &&
              boards_open(&b, &queue, argv[1], numbers[0], &settings, &error);
    for (int32_t ply = 0; ok && ply < numbers[1]; ply++) {
        ok = boards_search(&b, (Streams){0, 0, ply}, &error);
        for (int32_t game = 0; ok && game < b.count; game++) {
            print_search(&b, game);
            moves[game] = b.searched[game].decision.move;
        }
        ok = ok && boards_play(&b, moves, &error);
    }
    if (!ok) fprintf(stderr, "%s\n", error.message);
    free(moves);
    boards_close(&b);
    queue_close(&queue);
    device_close(&device);
    return !ok;
}
