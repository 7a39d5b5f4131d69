// Breakout: keep a ball in play with a paddle, and knock down a wall of 6 x 18 bricks.
//
//   hotloop train samples/breakout.yml env=samples/breakout.c
//
// Lengths are in pixels and times in ticks, of which there are 60 in a second. x runs right and
// y down. On a GPU one thread keeps the whole State in registers, which cannot be indexed. So the
// bricks are bits rather than an array, and a step looks only at those that the ball touches.
#include "hotloop/env.h"

#define HL_MAX_OBSERVATION 118
#define HL_STATISTICS "score", "bricks", "cleared", "lives"

enum { ROWS = 6, COLUMNS = 18, BRICKS = ROWS * COLUMNS, HALF_WALL = BRICKS / 2 };
enum { BRICK_WIDTH = 16, BRICK_HEIGHT = 8, WALL_TOP = 32 };
enum { COURT_WIDTH = COLUMNS * BRICK_WIDTH, COURT_HEIGHT = 216, PADDLE_TOP = 200 };
enum { BALL_RADIUS = 2 }; // the ball is a square, of twice this side
enum { TICKS_PER_STEP = 3, FEATURES = 10 };
enum { STAY, GO_LEFT, GO_RIGHT };

typedef struct {
    int32_t lives;
    float paddle_width, paddle_speed, serve_speed, top_speed, speed_gain;
} Options;

typedef struct {
    uint64_t upper, lower;    // three rows each; a bit is set while its brick stands
    float x, y, vx, vy;       // of the ball's centre
    float speed;              // at which the ball leaves the paddle
    float paddle, half_width; // its centre, and its reach to either side
    int32_t lives, score, broken;
} State;

// No speed may exceed a brick's height, or the ball could jump over a row in one tick.
HL_OPTIONS(HL_OPTION(Options, INT, lives, "5", 1, 100, "Balls in a game"),
           HL_OPTION(Options, FLOAT, paddle_width, "48", 4, COURT_WIDTH,
                     "In pixels; it loses a third once the ball has touched the ceiling"),
           HL_OPTION(Options, FLOAT, paddle_speed, "5", 0, 20, "In pixels a tick"),
           HL_OPTION(Options, FLOAT, serve_speed, "3", 0.5, BRICK_HEIGHT,
                     "Of a new ball, in pixels a tick"),
           HL_OPTION(Options, FLOAT, top_speed, "6", 0.5, BRICK_HEIGHT, "No ball gets faster"),
           HL_OPTION(Options, FLOAT, speed_gain, "0.25", 0, BRICK_HEIGHT,
                     "What each return from the paddle adds to the ball's speed"))

HL_FN void describe(const Options *options, HlSpec *spec) {
    (void)options;
    spec->observation_shape[0] = FEATURES + BRICKS;
    for (int32_t i = 0; i < FEATURES + BRICKS; i++) hl_bound(spec, i, -1.0f, 1.0f);
    spec->time_limit = 3000;
    hl_add_choice(spec, 3);
    spec->picture_width = COURT_WIDTH;
    spec->picture_height = COURT_HEIGHT;
    spec->frames_per_second = 60 / TICKS_PER_STEP;
}

// Bricks are numbered row by row from the top left. This gives a row's in the lowest bits.
HL_FN uint32_t row_bits(const State *s, int32_t row) {
    int32_t first = row * COLUMNS;
    return (uint32_t)(first < HALF_WALL ? s->upper >> first : s->lower >> (first - HALF_WALL));
}

HL_FN bool brick_stands(const State *s, int32_t row, int32_t column) {
    return row >= 0 && row < ROWS && (row_bits(s, row) >> column & 1);
}

// From the top, pairs of rows pay 7, 4 and 1.
HL_FN void break_brick(State *s, int32_t row, int32_t column) {
    int32_t brick = row * COLUMNS + column;
    s->upper ^= brick < HALF_WALL ? (uint64_t)1 << brick : 0;
    s->lower ^= brick < HALF_WALL ? 0 : (uint64_t)1 << (brick - HALF_WALL);
    s->score += 7 - 3 * (row / 2);
    s->broken++;
}

// The angle is from the vertical; `down` is 1 or -1.
HL_FN void launch_ball(State *s, float angle, float down) {
    float sine, cosine;
    hl_sincos(angle, &sine, &cosine);
    s->vx = s->speed * sine;
    s->vy = s->speed * cosine * down;
}

HL_FN void move_paddle(State *s, float distance) {
    s->paddle = hl_clamp(s->paddle + distance, s->half_width, COURT_WIDTH - s->half_width);
}

// A new ball falls from just below the wall.
HL_FN void serve(const Options *options, State *s, HlRng *rng) {
    s->x = hl_rng_uniform(rng, 0.25f * COURT_WIDTH, 0.75f * COURT_WIDTH);
    s->y = WALL_TOP + (ROWS + 1) * BRICK_HEIGHT;
    s->speed = fminf(options->serve_speed, options->top_speed);
    s->half_width = options->paddle_width / 2;
    move_paddle(s, 0.0f); // it may have grown into a side of the court
    launch_ball(s, hl_rng_uniform(rng, -0.6f, 0.6f), 1.0f);
}

HL_FN void reset(const Options *options, State *s, HlRng *rng) {
    s->upper = s->lower = ((uint64_t)1 << HALF_WALL) - 1;
    s->paddle = 0.5f * COURT_WIDTH;
    s->lives = options->lives;
    s->score = s->broken = 0;
    serve(options, s, rng);
}

// The ball is smaller than a brick, so along each axis it lies in one cell of the wall's grid or in
// two. Touching a cell's edge does not count.
typedef struct {
    int32_t first, last;
} Cells;

HL_FN Cells cells_under(float centre, float cell_size) {
    Cells cells = {(int32_t)floorf((centre - BALL_RADIUS) / cell_size),
                   (int32_t)ceilf((centre + BALL_RADIUS) / cell_size) - 1};
    return cells;
}

HL_FN Cells ball_columns(const State *s) { return cells_under(s->x, BRICK_WIDTH); }

HL_FN Cells ball_rows(const State *s) {
    Cells rows = cells_under(s->y, BRICK_HEIGHT);
    rows.first -= WALL_TOP / BRICK_HEIGHT;
    rows.last -= WALL_TOP / BRICK_HEIGHT;
    return rows;
}

// The ball moves along one axis at a time, so it is always clear which face it has struck. It stops
// against that face and turns round. A blow breaks one brick, even where it lands on two.
HL_FN void move_sideways(State *s) {
    s->x = hl_clamp(s->x + s->vx, BALL_RADIUS, COURT_WIDTH - BALL_RADIUS);
    bool rightwards = s->vx > 0.0f;
    Cells rows = ball_rows(s), columns = ball_columns(s);
    int32_t column = rightwards ? columns.last : columns.first;
    int32_t row = brick_stands(s, rows.first, column) ? rows.first : rows.last;
    if (brick_stands(s, row, column)) {
        break_brick(s, row, column);
        s->x =
            (float)(column * BRICK_WIDTH + (rightwards ? -BALL_RADIUS : BRICK_WIDTH + BALL_RADIUS));
        s->vx = -s->vx;
    } else if (s->x == (rightwards ? COURT_WIDTH - BALL_RADIUS : BALL_RADIUS)) {
        s->vx = -s->vx;
    }
}

HL_FN void move_vertically(const Options *options, State *s) {
    s->y = fmaxf(s->y + s->vy, BALL_RADIUS);
    bool falling = s->vy > 0.0f;
    Cells rows = ball_rows(s), columns = ball_columns(s);
    int32_t row = falling ? rows.last : rows.first;
    int32_t column = brick_stands(s, row, columns.first) ? columns.first : columns.last;
    if (brick_stands(s, row, column)) {
        break_brick(s, row, column);
        s->y = (float)(WALL_TOP + row * BRICK_HEIGHT +
                       (falling ? -BALL_RADIUS : BRICK_HEIGHT + BALL_RADIUS));
        s->vy = -s->vy;
    } else if (s->y == BALL_RADIUS) {
        s->vy = -s->vy;
        s->half_width = options->paddle_width / 3;
    }
}

// The further from its middle the paddle takes the ball, the flatter it sends it back: up to 60
// degrees from the vertical. That is how a player aims.
HL_FN void meet_paddle(const Options *options, State *s) {
    float offset = s->x - s->paddle, reach = s->half_width + BALL_RADIUS;
    if (fabsf(offset) > reach) return;
    s->y = PADDLE_TOP - BALL_RADIUS;
    s->speed = fminf(s->speed + options->speed_gain, options->top_speed);
    launch_ball(s, HL_PI / 3 * offset / reach, -1.0f);
}

HL_FN HlStep step(const Options *options, State *s, const HlAction *action, HlRng *rng) {
    float push = (float)((action->choice == GO_RIGHT) - (action->choice == GO_LEFT));
    int32_t score_before = s->score;
    for (int32_t tick = 0; tick < TICKS_PER_STEP; tick++) {
        move_paddle(s, push * options->paddle_speed);
        bool was_above = s->y <= PADDLE_TOP - BALL_RADIUS;
        move_sideways(s);
        move_vertically(options, s);
        if (was_above && s->y > PADDLE_TOP - BALL_RADIUS) meet_paddle(options, s);
    }
    if (s->y >= COURT_HEIGHT) {
        s->lives--;
        serve(options, s, rng);
    }
    return hl_step((float)(s->score - score_before), s->lives == 0 || s->broken == BRICKS);
}

HL_FN void observe(const Options *options, const State *s, float *observation) {
    observation[0] = s->paddle * (2.0f / COURT_WIDTH) - 1.0f;
    observation[1] = s->half_width * (2.0f / COURT_WIDTH);
    observation[2] = s->x * (2.0f / COURT_WIDTH) - 1.0f;
    observation[3] = s->y * (2.0f / COURT_HEIGHT) - 1.0f;
    observation[4] = s->vx / BRICK_HEIGHT;
    observation[5] = s->vy / BRICK_HEIGHT;
    observation[6] = s->speed / BRICK_HEIGHT;
    // Near the paddle, a few pixels decide between a return and a miss.
    observation[7] = hl_clamp((s->x - s->paddle) / 64, -1.0f, 1.0f);
    observation[8] = (float)s->lives / (float)options->lives;
    observation[9] = (float)s->broken * (1.0f / BRICKS);
    // A brick is 0 and a gap 0.25. With gaps of 1, these 108 numbers drown the ten above late in a
    // game, and PPO with large minibatches stalls well short of clearing the wall.
    for (int32_t row = 0; row < ROWS; row++) {
        uint32_t bits = row_bits(s, row);
        for (int32_t column = 0; column < COLUMNS; column++)
            observation[FEATURES + row * COLUMNS + column] = bits >> column & 1 ? 0.0f : 0.25f;
    }
}

HL_FN void statistics(const Options *options, const State *s, float *values) {
    (void)options;
    values[0] = (float)s->score;
    values[1] = (float)s->broken;
    values[2] = s->broken == BRICKS ? 1.0f : 0.0f;
    values[3] = (float)s->lives;
}

HL_FN void draw(const Options *options, const State *s, const HlCanvas *canvas) {
    (void)options;
    const HlColor colors[ROWS] = {0xd9534f, 0xe2782b, 0xe8b030, 0x7cb950, 0x3aa6a0, 0x4f7fd9};
    const HlColor night = 0x161a24, chalk = 0xf2f0e8, slate = 0x596178;
    hl_draw_clear(canvas, night);
    for (int32_t row = 0; row < ROWS; row++) {
        for (int32_t column = 0; column < COLUMNS; column++) {
            if (!brick_stands(s, row, column)) continue;
            float left = (float)(column * BRICK_WIDTH);
            float top = (float)(WALL_TOP + row * BRICK_HEIGHT);
            hl_draw_box(canvas, left, top, left + BRICK_WIDTH - 1, top + BRICK_HEIGHT - 1,
                        colors[row]);
        }
    }
    for (int32_t life = 0; life < s->lives; life++)
        hl_draw_disc(canvas, 8.0f + 8.0f * (float)life, COURT_HEIGHT - 5, 2.5f, slate);
    hl_draw_box(canvas, s->paddle - s->half_width, PADDLE_TOP, s->paddle + s->half_width,
                PADDLE_TOP + 4, chalk);
    hl_draw_box(canvas, s->x - BALL_RADIUS, s->y - BALL_RADIUS, s->x + BALL_RADIUS,
                s->y + BALL_RADIUS, chalk);
}
