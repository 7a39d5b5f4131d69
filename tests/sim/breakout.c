// Breakout's rules, checked from its observations alone over whole seeded games.
#include "tests/support/vec_envs.h"

enum { GAMES = 12, ROWS = 6, COLUMNS = 18, WIDTH = 288, HEIGHT = 216, WALL_TOP = 32, TICKS = 3 };
#define SLACK 1e-3 // pixels; for the rounding of an observation

typedef struct {
    double paddle, half_width, x, y, vx, vy, speed, lives;
    bool stands[ROWS][COLUMNS];
} Court;

static Court court_of(const TestVecEnv *s, int game) {
    const float *v = obs_row(&s->env_config.obs, s->observations, game);
    Court c = {.paddle = (v[0] + 1.0) * WIDTH / 2,
               .half_width = v[1] * (WIDTH / 2.0),
               .x = (v[2] + 1.0) * WIDTH / 2,
               .y = (v[3] + 1.0) * HEIGHT / 2,
               .vx = 8.0 * v[4],
               .vy = 8.0 * v[5],
               .speed = 8.0 * v[6],
               .lives = v[8]};
    for (int i = 0; i < ROWS * COLUMNS; i++) c.stands[i / COLUMNS][i % COLUMNS] = v[10 + i] == 0;
    return c;
}

// From a point to a brick along the further axis; negative inside it.
static double gap(double x, double y, int row, int column) {
    return fmax(fabs(x - (16 * column + 8)) - 8, fabs(y - (WALL_TOP + 8 * row + 4)) - 4);
}

typedef struct {
    int cleared, lost, straight, returns;
} Tally;

typedef void Rule(Test *t, const Court *before, const Court *after, StepResult outcome,
                  Tally *tally);

// Follows the ball, aiming at random, except in every third game, where it only wanders.
static void play(Test *t, const char *options, Rule *rule, Tally *tally) {
    TestVecEnv *s = test_vec_env(t, t->queue, "breakout", options, GAMES, 11);
    CHECK_OK(s);
    HlRng rng = hl_rng(2, 255, 0, 0);
    for (int step = 0; step < 2000 && !t->failed; step++) {
        Court before[GAMES];
        HlAction actions[GAMES];
        for (int game = 0; game < GAMES; game++) {
            const Court *c = &before[game];
            before[game] = court_of(s, game);
            double miss = c->x + TICKS * c->vx + hl_rng_uniform(&rng, -8, 8) - c->paddle;
            actions[game].choice = game % 3 == 0 ? hl_rng_below(&rng, 3)
                                   : miss < -7   ? 1
                                                 : 2 * (miss > 7);
        }
        CHECK_OK(test_vec_env_step(t, s, actions));
        for (int game = 0; game < GAMES && !t->failed; game++) {
            Court after = court_of(s, game);
            rule(t, &before[game], &after, s->outcomes[game], tally);
        }
        CHECK_OK(test_vec_env_restart(t, s));
    }
}

static void stays_in_the_open(Test *t, const Court *before, const Court *after, StepResult outcome,
                              Tally *tally) {
    CHECK(fabs(after->x - WIDTH / 2.0) <= WIDTH / 2.0 - 2 + SLACK);
    CHECK(after->y >= 2 - SLACK && after->y <= HEIGHT);
    CHECK(fabs(after->paddle - WIDTH / 2.0) + after->half_width <= WIDTH / 2.0 + SLACK);
    CHECK_NEAR(hypot(after->vx, after->vy), after->speed, 1e-5);
    bool straight = outcome.reward == 0 && after->vx == before->vx && after->vy == before->vy;
    if (straight) {
        CHECK_NEAR(after->x, before->x + TICKS * before->vx, SLACK);
        CHECK_NEAR(after->y, before->y + TICKS * before->vy, SLACK);
        tally->straight++;
    }
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        int row = i / COLUMNS, column = i % COLUMNS;
        if (!after->stands[row][column]) continue;
        double distance = gap(after->x, after->y, row, column);
        CHECK(distance >= 2 - SLACK);
        // Moving along one axis at a time, the fastest ball may cut a corner by less than a pixel.
        for (int part = 0; straight && distance < 24 && part < 24; part++)
            CHECK(gap(before->x + before->vx * part / 8, before->y + before->vy * part / 8, row,
                      column) > -1);
    }
}

TEST(the_ball_never_enters_a_brick_or_leaves_the_court) {
    Tally tally = {0};
    play(t, "{}", stays_in_the_open, &tally);
    play(t, "{serve_speed: 8, top_speed: 8, paddle_width: 120}", stays_in_the_open, &tally);
    CHECK(tally.straight > 20000);
}

static void pays_for_bricks(Test *t, const Court *before, const Court *after, StepResult outcome,
                            Tally *tally) {
    static const int points[ROWS] = {7, 7, 4, 4, 1, 1};
    int earned = 0, standing = 0;
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        int row = i / COLUMNS, column = i % COLUMNS;
        standing += after->stands[row][column];
        if (before->stands[row][column] == after->stands[row][column]) continue;
        CHECK(before->stands[row][column]);
        CHECK(gap(before->x, before->y, row, column) <= 2 + TICKS * before->speed + SLACK);
        earned += points[row];
    }
    CHECK(outcome.reward == (float)earned);
    CHECK((outcome.done == DONE_TERMINATED) == (standing == 0 || after->lives == 0));
    if (standing == 0) CHECK(outcome.episode.total_reward == 432);
    tally->cleared += standing == 0;
    tally->lost += after->lives == 0;
}

TEST(the_score_is_the_bricks_and_a_game_ends_without_bricks_or_lives) {
    Tally tally = {0};
    play(t, "{serve_speed: 6, paddle_width: 72}", pays_for_bricks, &tally);
    CHECK_THAT(tally.cleared > 0 && tally.lost > 0, "%d cleared, %d lost", tally.cleared,
               tally.lost);
}

// The paddle cannot move, so it is known where it was when the ball came.
static void returns_what_it_reaches(Test *t, const Court *before, const Court *after,
                                    StepResult outcome, Tally *tally) {
    (void)outcome;
    if (after->lives != before->lives) {
        CHECK_NEAR(before->lives - after->lives, 1.0 / 4, 1e-6);
        CHECK(before->y + TICKS * before->vy >= HEIGHT - SLACK && after->speed == 3);
        tally->lost++;
    }
    double ticks = (198 - before->y) / before->vy;
    if (before->vy < 0 || ticks < SLACK || ticks > TICKS - SLACK) return;
    double offset = before->x + ceil(ticks) * before->vx - before->paddle;
    double share = offset / (before->half_width + 2);
    if (fabs(fabs(share) - 1) < SLACK || fabs(ticks - round(ticks)) < SLACK) return;
    CHECK((after->vy < 0) == (fabs(share) < 1));
    if (after->vy > 0) return;
    CHECK_NEAR(atan2(after->vx, -after->vy), share * M_PI / 3, 1e-4);
    CHECK_NEAR(after->speed, fmin(before->speed + 0.5, 4), 1e-6);
    tally->returns++;
}

TEST(the_paddle_aims_and_speeds_up_what_it_reaches_and_a_miss_costs_a_life) {
    Tally tally = {0};
    play(t, "{paddle_speed: 0, paddle_width: 160, lives: 4, speed_gain: 0.5, top_speed: 4}",
         returns_what_it_reaches, &tally);
    CHECK(tally.returns > 100 && tally.lost > 100);
}
