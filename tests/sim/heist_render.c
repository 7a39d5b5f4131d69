// What a heist looks like, against rectangles placed in double precision.
#include "tests/support/heists.h"

static const char *const modes[] = {"easy", "hard", "memory", "fork"};

// Things in the order of drawing. Doors and keys come in three colours.
enum {
    FLOOR,
    WALL,
    DOOR,
    KEY = DOOR + 3,
    GEM = KEY + 3,
    PLAYER,
    HELD,
    LOOKS = HELD + 3,
    EDGE = -1
};

// 1 inside a box, 0 outside it, and EDGE where rounding decides.
static int inside(double x, double y, double half_width, double half_height) {
    double depth = fmin(half_width - fabs(x), half_height - fabs(y));
    return fabs(depth) < 2e-4 ? EDGE : depth > 0;
}

// Whose box is uppermost at a point of the 64 x 64 view. Counts the boxes there in `depth`.
static int look_at(const Burglary *b, bool plain, double column, double row, int *depth) {
    double cells = b->side == 23 ? 8 : b->side;
    double x = (b->side == 23 ? b->at[0] : cells / 2) + (column / 64 - 0.5) * cells;
    double y = (b->side == 23 ? b->at[1] : cells / 2) - (row / 64 - 0.5) * cells;
    int within[LOOKS] = {[FLOOR] = 1}, look = LOOKS - 1;
    for (int i = (int)floor(x - 0.03); i < x + 0.03; i++)
        for (int j = (int)floor(y - 0.03); j < y + 0.03; j++)
            if (!burglary_is_floor(b, i, j) && within[WALL] != 1) {
                int here = inside(x - i - 0.5, y - j - 0.5, 0.52, 0.52);
                if (here) within[WALL] = here;
            }
    for (const Thing *thing = b->things; thing < b->things + b->count; thing++)
        if (!thing->gone)
            within[(thing->kind == 'd'   ? DOOR
                    : thing->kind == 'k' ? KEY
                                         : GEM) +
                   thing->colour] =
                inside(x - thing->at[0], y - thing->at[1], burglary_half_size(thing, 0),
                       burglary_half_size(thing, 1));
    within[PLAYER] = inside(x - b->at[0], y - b->at[1], 0.375, 0.375);
    for (int i = 0; i < 3; i++)
        if (b->held[i])
            within[HELD + i] =
                inside(column - 61.6 + 3.84 * i, row - 3.8, plain ? 1.92 : 1.2, plain ? 1.2 : 1.92);
    *depth = 0;
    for (int what = WALL; what < LOOKS; what++) *depth += within[what] != 0;
    while (!within[look]) look--;
    return within[look] == EDGE ? EDGE : look;
}

static const uint8_t *obs_of(const TestVecEnv *s, int env) {
    return (const uint8_t *)obs_row(&s->env_config.obs, s->observations, env);
}

// Follows burglary_advice, and fetches the observations.
static bool play(Test *t, Heists *h, int steps) {
    for (int step = 1; step <= steps; step++) {
        for (int i = 0; i < h->count; i++)
            h->actions[i].choice = h->references[i].done ? 4 : burglary_advice(&h->references[i]);
        if (!heists_step(t, h, step == steps)) return false;
    }
    return true;
}

// Adds each look's pixels to `seen`.
static void check_rectangles(Test *t, const Burglary *b, const uint8_t *pixels, int size,
                             int *seen) {
    for (int i = 0, depth; i < size * size; i++, pixels += 3) {
        int row = i / size;
        int look = look_at(b, true, (i % size + 0.5) * 64 / size, (row + 0.5) * 64 / size, &depth);
        if (look == EDGE) continue;
        static const int types[LOOKS] = {0, 51, 1, 1, 1, 2, 2, 2, 9, 0, 2, 2, 2};
        static const int colours[LOOKS] = {0, 0, 0, 1, 2, 0, 1, 2, 0, 0, 0, 1, 2};
        int digits = (29 * (types[look] + 1) + 19 * colours[look]) % 64;
        for (int c = 2; c >= 0; c--, digits /= 4)
            CHECK_THAT(pixels[c] == (look == FLOOR ? 0 : 64 * (digits % 4) + 63),
                       "pixel (%d, %d) of %d should show %d", i % size, row, size, look);
        seen[look]++;
    }
}

TEST(monochrome_things_are_rectangles_in_their_places) {
    int seen[LOOKS] = {0};
    for (int mode = 0; mode < 4; mode++) {
        Heists h = heists_start(t, modes[mode], 40, 6, "use_monochrome_assets: true");
        CHECK_OK(h.vec_env);
        for (int round = 0; round < 8 && !t->failed; round++) {
            for (int i = 0; i < h.count; i++)
                check_rectangles(t, &h.references[i], obs_of(h.vec_env, i), 64, seen);
            CHECK_OK(play(t, &h, 11));
        }
        const uint8_t *image = test_vec_env_image(t, h.vec_env);
        CHECK_OK(image);
        check_rectangles(t, h.references, image, 256, seen);
    }
    for (int look = 0; look < LOOKS; look++) CHECK_THAT(seen[look] > 0, "%d was not seen", look);
}

// A scrolling camera samples the sprites at all offsets.
TEST(things_have_procgen_s_colours_and_coverage) {
    static const double expected[LOOKS][4] = {
        {0, 0, 0, 0},         {186, 200, 201, 1},   {34, 159, 212, 1},    {112, 194, 75, 1},
        {218, 103, 27, 1},    {40, 169, 223, 0.56}, {120, 204, 83, 0.56}, {230, 111, 32, 0.56},
        {255, 221, 90, 0.69}, {205, 176, 128, 0.74}};
    double sums[LOOKS][4] = {{0}}, areas[LOOKS] = {0};
    for (int mode = 0; mode < 3; mode++) {
        Heists h = heists_start(t, modes[mode], 0, 16, "");
        CHECK_OK(h.vec_env);
        for (int round = 0; round < 8; round++) {
            CHECK_OK(play(t, &h, 5));
            for (int i = 0, depth; i < h.count * 64 * 64; i++) {
                int env = i / 4096, row = i / 64 % 64;
                int look = look_at(&h.references[env], false, i % 64 + 0.5, row + 0.5, &depth);
                if (look == EDGE || depth > 1) continue;
                const uint8_t *pixel = obs_of(h.vec_env, env) + 3 * (size_t)(i % 4096);
                for (int c = 0; c < 3; c++) sums[look][c] += pixel[c];
                sums[look][3] += pixel[0] || pixel[1] || pixel[2];
                areas[look]++;
            }
        }
    }
    for (int look = 0; look < HELD; look++) {
        CHECK_NEAR(sums[look][3] / areas[look], expected[look][3], look <= WALL ? 0 : 0.04);
        for (int c = 0; c < 3; c++)
            CHECK_NEAR(sums[look][c] / fmax(sums[look][3], 1), expected[look][c], 6);
    }
}

// The eye's pupil is the only dark part of the player, which is in the middle of this view.
TEST(the_player_faces_the_last_direction_pressed) {
    Heists h = heists_start(t, "memory", 0, 9, "");
    CHECK_OK(h.vec_env);
    for (int i = 0; i < 9; i++) h.actions[i].choice = i;
    CHECK_OK(heists_step(t, &h, false));
    for (int i = 0; i < 9; i++) h.actions[i].choice = 9 + i % 6;
    CHECK_OK(heists_step(t, &h, true));
    for (int i = 0; i < 9; i++) {
        int right = 0, up = 0, facing = i == 4 ? 7 : i;
        for (int y = 29; y < 35; y++)
            for (int x = 29; x < 35; x++)
                if (!memcmp(obs_of(h.vec_env, i) + 3 * (size_t)(64 * y + x), "\x28\x28\x32", 3))
                    right += 2 * x - 63, up += 63 - 2 * y;
        CHECK((right > 0) - (right < 0) == facing / 3 - 1 && (up > 0) - (up < 0) == facing % 3 - 1);
    }
}

TEST(nine_backgrounds_change_only_the_floor) {
    Heists plain = heists_start(t, "easy", 0, 60, "restrict_themes: true");
    Heists floored = heists_start(t, "easy", 0, 60, "use_backgrounds: true");
    CHECK_OK(plain.vec_env && floored.vec_env);
    uint32_t colours[19] = {0};
    int count = 0;
    for (int env = 0; env < plain.count; env++)
        for (int i = 0; i < 3 * 64 * 64; i += 3) {
            uint32_t bare = 0, colour = 0;
            memcpy(&bare, obs_of(plain.vec_env, env) + i, 3);
            memcpy(&colour, obs_of(floored.vec_env, env) + i, 3);
            CHECK(bare ? colour == bare : colour != 0);
            int known = 0;
            while (known < count && colours[known] != colour) known++;
            if (!bare && known == count) colours[count++] = colour;
            CHECK(count <= 18);
        }
    CHECK(count == 18); // two for each
}

// On a grid of 64 size points a side, each pixel of the frame and of the screen is a whole block.
TEST(a_smaller_screen_is_the_mean_over_areas) {
    Heists whole = heists_start(t, "hard", 1, 2, "use_backgrounds: true");
    CHECK_OK(whole.vec_env);
    const uint8_t *frame = obs_of(whole.vec_env, 1);
    for (int size = 1; size < 64; size++) {
        char options[64];
        snprintf(options, sizeof options, "use_backgrounds: true, screen_size: %d", size);
        Heists h = heists_start(t, "hard", 1, 2, options);
        CHECK_OK(h.vec_env);
        CHECK(h.vec_env->env_config.obs.inputs == 3 * size * size);
        int rows[64][64][3] = {{{0}}}, sums[64][64][3] = {{{0}}};
        for (int c = 0; c < 3; c++) {
            for (int y = 0; y < 64; y++)
                for (int x = 0; x < 64 * size; x++)
                    rows[y][x / 64][c] += frame[3 * (64 * y + x / size) + c];
            for (int y = 0; y < 64 * size; y++)
                for (int x = 0; x < size; x++) sums[y / 64][x][c] += rows[y / size][x][c];
        }
        for (int i = 0; i < 3 * size * size; i++) {
            int sum = sums[i / 3 / size][i / 3 % size][i % 3];
            CHECK_NEAR(obs_of(h.vec_env, 1)[i], sum / 4096.0, 0.5);
        }
    }
}

TEST(any_team_builds_and_paints_the_same) {
    Heists h = heists_start(t, "hard", 1, 3, "");
    CHECK_OK(h.vec_env);
    const EnvKernels *kernels = &h.vec_env->env_config.environment->kernels;
    const EnvBatch *batch = &h.vec_env->vec_env.batch;
    size_t bytes = (size_t)h.count * 3 * 64 * 64;
    static const int teams[] = {1, 32, 48, 160};
    for (int i = 0; i < COUNT_OF(teams); i++) {
        queue_zero(t->queue, batch->observations, bytes);
        queue_launch(t->queue, kernels->start, grid_teams(h.count, teams[i], kernels->scratch, 1),
                     batch);
        CHECK(!memcmp(test_fetch(t, batch->observations, bytes), obs_of(h.vec_env, 0), bytes));
    }
}
