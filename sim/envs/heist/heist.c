// Procgen's Heist (Cobbe et al., 2020): fetch keys, open their doors and reach the gem of a maze,
// seen as pixels. docs/environments.md says what equals the original.
#include "hotloop/env.h"

#include "sim/envs/heist/level.h"
#include "sim/envs/heist/motion.h"
#include "sim/envs/heist/screen.h"

#define HL_BYTE_OBSERVATION
#define HL_INFO
#define HL_TEAM_LANES 256
#define HL_TEAM_SCRATCH (4 * HEIST_FRAME_WORDS) // a frame, or the smaller Maze

enum { HEIST_LEVELS = 0x7fffffff, HEIST_EXPLORATION_LEVEL = 876640971, HEIST_ZOOM = 4 };

typedef HeistOptions Options;
typedef Heist State;

HL_OPTIONS(
    HL_CHOICE(Options, distribution_mode, "hard", "easy|hard|memory|fork|exploration",
              "The size of the mazes, the camera and the rewards"),
    HL_OPTION(Options, INT, start_level, "0", 0, HEIST_LEVELS, "The seed of the first level"),
    HL_OPTION(Options, INT, num_levels, "0", 0, HEIST_LEVELS,
              "How many levels episodes are drawn from; 0 for no limit"),
    HL_OPTION(Options, BOOL, numbered_levels, "false", 0, 0,
              "Environment n always plays the n-th of those levels, in place of a random one"),
    HL_OPTION(Options, INT, screen_size, "64", 1, HEIST_FRAME,
              "Pixels on a side of the observation, which is the frame averaged over areas"),
    HL_OPTION(Options, BOOL, use_backgrounds, "false", 0, 0,
              "Each level has one of nine patterned floors, in place of a black one"),
    HL_OPTION(Options, BOOL, use_monochrome_assets, "false", 0, 0,
              "Everything is drawn as a plain rectangle"),
    HL_OPTION(Options, BOOL, restrict_themes, "false", 0, 0,
              "Changes nothing, as in procgen's Heist"))

HL_FN void describe(const Options *options, HlSpec *spec) {
    spec->observation_shape[0] = spec->observation_shape[1] = options->screen_size;
    spec->observation_shape[2] = 3;
    spec->time_limit = HEIST_STEPS;
    hl_add_choice(spec, HEIST_ACTIONS);
    spec->picture_width = spec->picture_height = HEIST_ZOOM * HEIST_FRAME;
    spec->frames_per_second = 15;
}

HL_FN uint32_t heist_choose_level(const Options *options, HlRng *rng) {
    if (options->distribution_mode == HEIST_EXPLORATION) return HEIST_EXPLORATION_LEVEL;
    int32_t count = options->num_levels ? options->num_levels : HEIST_LEVELS;
    uint32_t level = (uint32_t)options->start_level +
                     (options->numbered_levels ? (uint32_t)(hl_rng_index(rng) % (uint64_t)count)
                                               : (uint32_t)hl_rng_below(rng, count));
    return options->num_levels ? level : level % HEIST_LEVELS;
}

HL_FN void reset(const Options *options, State *s, HlRng *rng, HlTeam team) {
    if (team.lane == 0) {
        heist_build_level(s, options->distribution_mode, heist_choose_level(options, rng),
                          (Maze *)team.scratch);
        s->keys = s->steps = 0;
        s->facing = HEIST_RIGHT;
    }
    hl_sync(team);
    heist_fill_palette(options, s, team);
}

HL_FN HlStep step(const Options *options, State *s, const HlAction *action, HlRng *rng) {
    (void)rng;
    heist_move(s, (uint32_t)action->choice < HEIST_DIRECTIONS ? action->choice : HEIST_STILL);
    uint32_t taken = heist_collect(s);
    bool gem = taken >> HEIST_GEM & 1;
    // The fork is neuroevolution-ai/procgen at 3a5d86c3b8, on which NeuroEvolution-CTRNN's runs
    // were made. It pays 1 for a step that takes a key, a door or the gem, so 7 at most.
    if (options->distribution_mode == HEIST_FORK) return hl_step(taken ? 1.0f : 0.0f, gem);
    return hl_step(gem ? 10.0f : 0.0f, gem);
}

HL_FN void observe(const Options *options, const State *s, uint8_t *observation, HlTeam team) {
    heist_paint(options, s, heist_camera(options, s, 1, 0, 0), team);
    heist_screen(s, options->screen_size, observation, team);
}

// The player's view, magnified, a frame at a time.
HL_FN void draw(const Options *options, const State *s, const HlCanvas *canvas) {
    const uint8_t *frame = (const uint8_t *)canvas->team.scratch;
    for (int32_t tile = 0; tile < HEIST_ZOOM * HEIST_ZOOM; tile++) {
        int32_t left = tile % HEIST_ZOOM * HEIST_FRAME, top = tile / HEIST_ZOOM * HEIST_FRAME;
        heist_paint(options, s, heist_camera(options, s, HEIST_ZOOM, left, top), canvas->team);
        HL_EACH (canvas->team, i, HEIST_FRAME * HEIST_FRAME)
            hl_canvas_paint(canvas, left + i % HEIST_FRAME, top + i / HEIST_FRAME,
                            heist_tone_colour(options, s, frame[i]));
        hl_sync(canvas->team);
    }
}

HL_FN void info(const Options *options, const State *s, const HlInfo *out) {
    (void)options;
    hl_info(out, "x", s->player.x);
    hl_info(out, "y", s->player.y);
}
