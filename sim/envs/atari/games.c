// Finds games in the table, and makes rules for a user's own cartridge.
#include "sim/envs/atari/games.h"

#include <ctype.h>

#include "sim/envs/atari/notation.h"

const Game *game_by_checksum(uint32_t crc, size_t size) {
    for (const Game *game = atari_games; game->name; game++)
        if (game->checksum == crc && game->size == size) return game;
    return NULL;
}

static bool spelled_alike(const char *a, const char *b) {
    for (;; a++, b++) {
        while (*a == '_') a++;
        while (*b == '_') b++;
        if (tolower((unsigned char)*a) != tolower((unsigned char)*b)) return false;
        if (!*a) return true;
    }
}

// A title differs from its name only in case and underscores.
const Game *game_by_name(const char *name) {
    for (const Game *game = atari_games; game->name; game++)
        if (spelled_alike(game->name, name)) return game;
    return NULL;
}

Rules rules_simple(const int32_t *score_addresses, int count, int32_t lives_address,
                   int32_t over_address) {
    Rules rules = {0};
    Term *term = rules.score;
    int32_t weight = 1;
    for (int i = count - 1; i >= 0; i--, weight *= 100)
        if (score_addresses[i]) *term++ = (Term){DECIMAL((uint8_t)score_addresses[i]), weight};
    rules.lives[0] = (Term){BYTE((uint8_t)lives_address), 1};
    rules.over[0].all[0] = (Check)IS_NOT(BYTE((uint8_t)over_address), 0);
    return rules;
}
