#include "train/alphazero/scripted_player.h"

#include <stdlib.h>
#include <strings.h>

bool scripted_player_parse(const char *text, ScriptedPlayerName *name) {
    *name = (ScriptedPlayerName){.greedy = strcasecmp(text, "greedy") == 0};
    if (name->greedy || strcasecmp(text, "random") == 0) return true;
    if (strncasecmp(text, "minimax:", 8) != 0) return false;
    char *end;
    long depth = strtol(text + 8, &end, 10);
    name->depth = (int32_t)depth;
    return !*end && depth >= 1 && depth <= MOST_DEPTH;
}

// `greedy` maximises the immediate score. In a game without scores it wins if it can, and else
// avoids a move that lets the opponent win.
void scripted_player_plan(ScriptedPlayer *s, const Game *game, ScriptedPlayerName name,
                          int64_t games, Memory *memory) {
    const bool scores = name.greedy && game->env_config->environment->game.scores;
    *s = (ScriptedPlayer){game, games, .choice.takes_lowest = scores};
    Minimax *minimax = &s->choice.minimax;
    minimax->depth = MIN(scores ? 1 : name.greedy ? 2 : name.depth, game->rules.longest);
    minimax->only_scores = scores;
    const double items = (double)games * game->rules.moves;
    MEMORY_ADD(memory, minimax->stacks, items * minimax->depth * (double)level_bytes(&game->rules));
    MEMORY_ADD(memory, minimax->values, items);
    MEMORY_ADD(memory, s->choice.decisions, games);
}

static const Decision *decide(void *self, const Turn *turn, Queue *queue) {
    const ScriptedPlayer *s = self;
    MoveChoice choice = s->choice;
    choice.minimax.rules = s->game->rules;
    choice.minimax.positions = turn->positions;
    choice.minimax.observations = turn->observations;
    choice.streams = turn->streams;
    game_minimax(s->game, &choice.minimax, s->games, queue);
    match_choose_launch(queue, grid_warps(s->games, 200), &choice);
    return choice.decisions;
}

Player scripted_as_player(ScriptedPlayer *s) { return (Player){decide, s}; }
