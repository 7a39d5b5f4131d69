// What the first-person levels look like, against rays followed in double precision.
#include "tests/support/labs.h"

typedef struct {
    int width, height;
} Size;

// Within a tile, a tile, and several tiles; with rows of whole words and without.
static const Size sizes[] = {{1, 1}, {37, 50}, {96, 72}, {100, 75}, {203, 9}};

static const uint8_t *obs_of(const TestVecEnv *s, int env) {
    return (const uint8_t *)obs_row(&s->env_config.obs, s->observations, env);
}

static const uint8_t *pixel_of(const TestVecEnv *s, int env, int x, int y) {
    return obs_of(s, env) + 3 * ((int64_t)y * s->env_config.spec.observation_shape[1] + x);
}

// Draws these states, one for each environment.
static bool show(Test *t, TestVecEnv *s, const Lab *states) {
    const EnvBatch *batch = &s->vec_env.batch;
    for (int i = 0; i < batch->count; i++)
        if (!lab_place(t, s, i, &states[i])) return false;
    vec_env_observe(&s->vec_env, s->queue);
    return queue_download(s->queue, s->observations, batch->observations,
                          sizeof(float) * batch->count * obs_stride(&s->env_config.obs), &t->error);
}

// Anywhere on the floor, and facing any way or along an axis.
static void scatter(Lab *s, const Tour *tour, HlRng *rng) {
    Tour moved = *tour;
    do {
        s->x = hl_rng_uniform(rng, -600, 1100);
        s->y = hl_rng_uniform(rng, -800, 800);
        tour_take_pose(&moved, s);
    } while (!tour_is_floor(&moved, s->x, s->y) || tour_is_stuck(&moved));
    s->heading = hl_rng_below(rng, 4) ? hl_rng_below(rng, 360000) : 90000 * hl_rng_below(rng, 4);
}

// 'f'loor, 'w'all or 's'ky, at a point of the image.
static char surface_at(const Tour *tour, Size size, double x, double y) {
    double angle = tour->degrees * M_PI / 180, focal = size.width / 2.0;
    double right = x / focal - 1, up = (size.height / 2.0 - y) / focal;
    double dx = cos(angle) + right * sin(angle), dy = sin(angle) - right * cos(angle);
    // Where the ray leaves the layer between the floor and the top of the walls.
    double depth = up < 0 ? -50 / up : (192 - 50) / fmax(up, 1e-9);
    bool inside = tour_is_floor(tour, tour->at[0] + depth * dx, tour->at[1] + depth * dy);
    if (tour->arena && !inside) return 'w';
    return inside && up < 0 ? 'f' : 's';
}

// The floor is orange, walls are green and the sky is blue.
static char surface_of(const uint8_t *rgb) {
    return rgb[0] > rgb[1] && rgb[1] > rgb[2] ? 'f' : rgb[1] > rgb[2] ? 'w' : 's';
}

static bool is_under_countdown(Size size, int x, int y) {
    return x + 0.5 > 0.9 * size.width && y + 0.5 < 0.1 * size.height;
}

static void check_surfaces(Test *t, bool arena, Size size) {
    int count = test_is_emulated(t) ? 1 : 12, checked = 0, pixels = 0;
    TestVecEnv *s = lab_vec_env(t, t->queue, arena, size.width, size.height, 4, count);
    CHECK_OK(s);
    Lab *states = test_vec_env_states(t, s);
    Tour *tours = lab_tours(t, s, arena);
    HlRng rng = hl_rng(1, 255, (uint64_t)size.width, 0);
    for (int i = 0; i < count; i++) {
        scatter(&states[i], &tours[i], &rng);
        tour_take_pose(&tours[i], &states[i]);
        states[i].present = 0;
        memset(states[i].slid, 255, sizeof states[i].slid);
    }
    CHECK_OK(show(t, s, states));
    for (int i = 0; i < count; i++)
        for (int y = 0; y < size.height; y++)
            for (int x = 0; x < size.width; x++, pixels++) {
                char one = surface_at(&tours[i], size, x + 0.499, y + 0.499);
                char other = surface_at(&tours[i], size, x + 0.501, y + 0.501);
                if (one != other || is_under_countdown(size, x, y)) continue;
                CHECK_THAT(surface_of(pixel_of(s, i, x, y)) == one, "%s, %d wide: %d, %d is not %c",
                           lab_id(arena), size.width, x, y, one);
                checked++;
            }
    CHECK(checked > 0.9 * pixels);
}

TEST(floor_walls_and_sky_are_where_rays_meet_them) {
    for (size_t i = 0; i < 2 * COUNT_OF(sizes); i++) check_surfaces(t, i % 2, sizes[i / 2]);
}

// In pixels, from edge to edge.
typedef struct {
    double left, right, top, bottom;
} Box;

// Of an upright rectangle that faces the camera.
static Box project(const Lab *s, Size size, const double *at, double width, double low,
                   double high) {
    double range = hypot(at[0] - s->x, at[1] - s->y);
    double bearing = atan2(at[1] - s->y, at[0] - s->x) - s->heading * M_PI / 180000;
    double focal = size.width / 2.0, scale = focal / (range * cos(bearing));
    double x = focal * (1 - tan(bearing)), horizon = size.height / 2.0;
    return (Box){x - scale * width / 2, x + scale * width / 2, horizon - scale * (high - 50),
                 horizon - scale * (low - 50)};
}

// Around the pixels in which the first two environments differ, and their mean in the first.
static Box difference(const TestVecEnv *s, Size size, double *mean) {
    Box box = {INFINITY, -INFINITY, INFINITY, -INFINITY};
    double sum[3] = {0}, count = 0;
    for (int y = 0; y < size.height; y++)
        for (int x = 0; x < size.width; x++) {
            const uint8_t *pixel = pixel_of(s, 0, x, y);
            if (!memcmp(pixel, pixel_of(s, 1, x, y), 3)) continue;
            box = (Box){fmin(box.left, x), fmax(box.right, x + 1), fmin(box.top, y),
                        fmax(box.bottom, y + 1)};
            for (int channel = 0; channel < 3; channel++) sum[channel] += pixel[channel];
            count++;
        }
    for (int channel = 0; channel < 3; channel++) mean[channel] = sum[channel] / count;
    return box;
}

// A bit for each bright channel, with red lowest.
static int brights(const double *rgb) {
    return (rgb[0] > 128) + 2 * (rgb[1] > 128) + 4 * (rgb[2] > 128);
}

static const int key_brights[5] = {1, 2, 4, 0, 7};

// Stands so far from a point, which is then `aside` degrees to the left.
static void look_at(Lab *s, const double *at, double range, int degrees, int aside) {
    s->x = (float)(at[0] - range * cos(degrees * M_PI / 180));
    s->y = (float)(at[1] - range * sin(degrees * M_PI / 180));
    s->heading = (degrees - aside + 360) % 360 * 1000;
}

static void check_items(Test *t, bool arena, Size size) {
    TestVecEnv *s = lab_vec_env(t, t->queue, arena, size.width, size.height, 4, 2);
    CHECK_OK(s);
    Lab pair[2] = {*(Lab *)test_vec_env_states(t, s)};
    const Tour *tour = lab_tours(t, s, arena);
    HlRng rng = hl_rng(2, 255, 0, 0);
    memset(pair[0].slid, 255, sizeof pair[0].slid);
    for (int trial = 0; trial < (test_is_emulated(t) ? 1 : 46); trial++) {
        int index = trial % tour->prop_count, degrees = hl_rng_below(&rng, 360);
        int aside = hl_rng_below(&rng, 50) - 25;
        const Prop *prop = &tour->props[index];
        look_at(&pair[0], prop->at, hl_rng_uniform(&rng, 110, 200), degrees, aside);
        pair[0].frame = hl_rng_below(&rng, 1200);
        pair[0].present = 0;
        pair[1] = pair[0];
        pair[0].present = 1u << index;
        CHECK_OK(show(t, s, pair));

        double bob = 4 + 4 * sin(2 * M_PI * pair[0].frame / 128), mean[3];
        double tall = prop->kind == 'g' ? 92 : prop->kind == 'k' ? 82 : 30;
        Box found = difference(s, size, mean);
        Box expected = project(&pair[0], size, prop->at, 25, bob, bob + tall);
        // Thin tips can miss the pixels' centres, and a key's teeth stand to one side.
        CHECK_NEAR(found.top, expected.top, 2.5);
        CHECK_NEAR(found.bottom, expected.bottom, 1.5);
        CHECK_NEAR(found.left + found.right, expected.left + expected.right, 4);
        if (arena) CHECK_NEAR(found.right - found.left, expected.right - expected.left, 2.5);
        if (prop->kind == 'k') CHECK(brights(mean) == key_brights[prop->colour]);
        else if (prop->kind == 'g') CHECK(mean[0] > 200 && mean[1] > 90 && mean[2] < 40);
        else CHECK(brights(mean) == (prop->kind == 'a' ? 1 : 3));
    }
}

TEST(items_appear_where_projection_puts_them) {
    for (int i = 0; i < 4; i++) check_items(t, i % 2, i / 2 ? (Size){130, 110} : (Size){96, 72});
}

TEST(the_nearer_of_two_items_hides_the_other) {
    TestVecEnv *s = lab_vec_env(t, t->queue, false, 96, 72, 4, 2);
    CHECK_OK(s);
    // A red key at x = 50 and a blue one at 250, seen along their line from either end.
    Lab pair[2] = {{.x = -50, .y = 50, .present = 3, .held = LAB_NOTHING}};
    memset(pair[0].links, LAB_UNLINKED, sizeof pair[0].links);
    pair[0].objects[1] = LAB_BLUE, pair[0].corners[1] = 1;
    pair[1] = pair[0];
    pair[1].x = 350, pair[1].heading = 180000;
    CHECK_OK(show(t, s, pair));
    for (int i = 0; i < 2; i++) {
        const uint8_t *shaft = pixel_of(s, i, 48, 39);
        CHECK(brights((double[]){shaft[0], shaft[1], shaft[2]}) == (i ? 4 : 1));
    }
}

TEST(a_door_is_four_posts_of_its_colour_which_sink_as_it_opens) {
    const Size size = {96, 72};
    TestVecEnv *s = lab_vec_env(t, t->queue, false, size.width, size.height, 4, 2);
    CHECK_OK(s);
    for (int colour = 0; colour < 5; colour++) {
        // The first door that leads east, or north. It has moved for three frames a colour.
        int north = colour % 2, link = north ? 6 : 0, posts = 0;
        const double at[2] = {north ? 150 : 350, north ? 250 : 150};
        Lab pair[2] = {{.held = LAB_NOTHING}};
        memset(pair[0].links, LAB_UNLINKED, sizeof pair[0].links);
        look_at(&pair[0], at, 120, 90 * north, 0);
        pair[1] = pair[0];
        pair[0].links[link] = (uint8_t)colour;
        pair[0].slid[link] = (uint8_t)(colour ? 1 + 3 * colour : 0);
        CHECK_OK(show(t, s, pair));

        double mean[3];
        Box found = difference(s, size, mean);
        Box expected = project(&pair[0], size, at, 87, 0, 100 - 400 * 3 * colour / 60.0);
        CHECK_NEAR(found.left, expected.left, 0.51);
        CHECK_NEAR(found.right, expected.right, 0.51);
        CHECK_NEAR(found.top, expected.top, 0.51);
        CHECK_NEAR(found.bottom, expected.bottom, 0.51);
        CHECK(brights(mean) == key_brights[colour]);
        for (int x = 0, y = (int)found.bottom - 1, was = 0; x < size.width; x++) {
            int differs = memcmp(pixel_of(s, 0, x, y), pixel_of(s, 1, x, y), 3) != 0;
            posts += differs && !was;
            was = differs;
        }
        CHECK(posts == 4);
    }
}

TEST(the_held_key_is_a_square_at_the_top_left) {
    const Size screens[] = {{96, 72}, {640, 480}};
    for (int colour = 0; colour < (test_is_emulated(t) ? 1 : 5); colour++) {
        Size size = screens[colour % 2];
        TestVecEnv *s = lab_vec_env(t, t->queue, false, size.width, size.height, 4, 2);
        CHECK_OK(s);
        Lab pair[2] = {*(Lab *)test_vec_env_states(t, s)};
        pair[1] = pair[0];
        pair[0].held = (uint8_t)colour;
        CHECK_OK(show(t, s, pair));
        double mean[3], near = round(12.0 * size.width / 640), far = 60.0 * size.width / 640;
        Box found = difference(s, size, mean);
        CHECK(found.left == near && found.top == near && found.right == far && found.bottom == far);
        CHECK(brights(mean) == key_brights[colour]);
    }
}

// What two white digits of 3 x 5 pixels say, as rows of '#' and ' '.
static bool countdown_shows(const TestVecEnv *s, int env, const char *dots) {
    for (int y = 2; y < 7; y++)
        for (int x = 87; x < 94; x++)
            if (!memcmp(pixel_of(s, env, x, y), "\xff\xff\xff", 3) != (*dots++ == '#'))
                return false;
    return true;
}

TEST(the_countdown_shows_the_seconds_left_rounded_up) {
    TestVecEnv *s = lab_vec_env(t, t->queue, true, 96, 72, 4, 2);
    CHECK_OK(s);
    Lab *pair = test_vec_env_states(t, s);
    pair[0].frame = 59, pair[1].frame = 360;
    CHECK_OK(show(t, s, pair));
    CHECK(countdown_shows(s, 0,
                          "### ###"
                          "  # # #"
                          "### # #"
                          "#   # #"
                          "### ###"));
    CHECK(countdown_shows(s, 1,
                          " #  # #"
                          "##  # #"
                          " #  ###"
                          " #    #"
                          "###   #"));
}

TEST(a_gpu_draws_the_cpu_s_bytes_at_every_size) {
    SKIP_UNLESS(t->queue->device->is_gpu);
    int count = test_is_emulated(t) ? 2 : 500;
    HlRng rng = hl_rng(3, 255, 0, 0);
    for (size_t n = 0; n < 2 * COUNT_OF(sizes); n++) {
        Size size = sizes[n / 2];
        TestVecEnv *found = lab_vec_env(t, t->queue, n % 2, size.width, size.height, 4, count);
        TestVecEnv *expected = lab_vec_env(t, t->cpu, n % 2, size.width, size.height, 4, count);
        CHECK_OK(found && expected);
        Lab *states = test_vec_env_states(t, expected);
        const Tour *tours = lab_tours(t, expected, n % 2);
        for (int i = 0; i < count; i++) {
            scatter(&states[i], &tours[i], &rng);
            states[i].frame = hl_rng_below(&rng, 1200);
            states[i].held = (uint8_t)(i % 5);
            for (int link = 0; link < LAB_LINKS; link++)
                states[i].slid[link] = (uint8_t)hl_rng_below(&rng, 17);
        }
        CHECK_OK(show(t, found, states) && show(t, expected, states));
        for (int i = 0; i < count; i++)
            CHECK_THAT(!memcmp(obs_of(found, i), obs_of(expected, i),
                               (size_t)found->env_config.obs.inputs),
                       "%s differs at %d x %d", lab_id(n % 2), size.width, size.height);
    }
}
