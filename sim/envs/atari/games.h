// The Atari-57 games, as the Arcade Learning Environment (ALE; Bellemare et al., 2013) plays them
// in their default mode and difficulty. A Game of all zeros is a plain cartridge with no rules.
//
// ALE loads a cartridge so:
//   a. The RAM is filled from a generator with a fixed seed, and the console is powered up.
//   b. 60 frames run with nothing pressed and no resistance in any paddle, to tell NTSC from PAL.
//      Only here do `hard_at_load`'s switches count; afterwards both are at B, and colour is on.
//   c. It is powered up again, and then reset as below. Gymnasium resets once more before play.
// Powering up restarts the chips and the banks but keeps the RAM, so in some games a reset
// depends on what came before it.
//
// A reset:
//   1. The paddles are centred and the console is powered up.
//   2. 60 frames of INPUT_NOOP, then 4 of INPUT_RESET.
//   3. rules_start. From here rules_reward follows every frame except those of INPUT_SELECT, and
//      its rewards are dropped.
//   4. Each of `presses` in turn, up to the first of no frames.
//   5. 4 frames of INPUT_RESET, even if the last press was the same.
//   6. `start_frames` frames of `start_input`.
// Only step 4 counts towards an episode's limit of frames: 1 for a press of INPUT_SELECT, nothing
// for one of INPUT_RESET, and frames + rest for any other.
#ifndef SIM_ENVS_ATARI_GAMES_H
#define SIM_ENVS_ATARI_GAMES_H

#include "sim/envs/atari/hardware.h"
#include "sim/envs/atari/rules.h"

enum { GAME_ACTIONS = 18, GAME_PRESSES = 12 };

// Every game has the NTSC palette and this many visible lines.
enum { GAME_HEIGHT = 210, GAME_USUAL_FIRST_LINE = 34 };

typedef enum {
    PRESS_ONCE,
    PRESS_UNTIL,       // for as long as `until` does not hold, which may be not at all
    PRESS_UNTIL_CHANGE // until the reading of until.all[0] is not what it was before the first
} Repeat;

// `frames` frames of `input`, then `rest` frames of INPUT_NOOP. The RAM is looked at between one
// whole press and the next. Name This Game needs 134 presses; a caller sets its own limit.
typedef struct {
    uint8_t input, frames, rest;
    uint8_t repeat; // a Repeat
    Clause until;
} Press;

typedef struct {
    const char *name;        // of ale-py's ROM: "space_invaders"
    const char *title;       // in Gymnasium's ids: "SpaceInvaders"
    uint32_t size, checksum; // bytes, and zlib's crc32
    // Bit i is for Input i. ALE lists actions in ascending order.
    uint32_t actions; // the minimal set
    uint32_t ignored; // these act as INPUT_NOOP, and the full set leaves them out
    Banking banking;
    Controller controller;
    uint8_t first_line;  // 0 for the usual one: see game_first_line
    bool no_hmove_blank; // HMOVE leaves the first 8 pixels of its line alone
    bool hard_at_load;   // both difficulty switches are at A
    bool differs;        // our console is known not to match ALE
    uint8_t start_input, start_frames;
    Press presses[GAME_PRESSES]; // choose the mode
    Rules rules;
} Game;

// In order of name, and ending with zeros.
extern const Game atari_games[];

// Both return NULL if there is none.
const Game *game_by_checksum(uint32_t crc, size_t size);
// Takes a name or a title, whatever its letter case and underscores.
const Game *game_by_name(const char *name);

// The image's top line, counted from the start of the frame.
static inline int32_t game_first_line(const Game *game) {
    return game->first_line ? game->first_line : GAME_USUAL_FIRST_LINE;
}

// Rules for a cartridge of the user's own. The caller checks that addresses are 0x80 to 0xff, or 0
// for none. The score is `count` bytes, at most RULES_SIMPLE_BYTES, of two decimal digits each,
// the most significant first. The game is over while the byte at `over_address` is not 0.
enum { RULES_SIMPLE_BYTES = 4 };
Rules rules_simple(const int32_t *score_addresses, int count, int32_t lives_address,
                   int32_t over_address);

#endif
