#include "base/median.h"
#include "tests/support/harness.h"
#include "tests/support/objectives.h"

enum { DRAWS = 4000 };

static void release(void *space) { space_release(space); }

static Space *read_space(Test *t, const char *text, bool design) {
    Space *space = test_allocate(t, sizeof *space);
    json_t *tree = json_loads(text, 0, NULL);
    test_defer(t, release, space);
    bool ok = (design ? space_read_design : space_read)(space, tree, &t->error);
    json_decref(tree);
    return ok ? space : NULL;
}

TEST(random_points_are_even_on_their_scales) {
    const Space *space = read_space(t,
                                    "{\"a\": {\"linear\": [-2, 6]}, \"b\": {\"log\": [1e-8, 1]}, "
                                    "\"c\": {\"integer\": [1, 4]}, \"d\": [5, 6, 7, 8], "
                                    "\"e\": {\"log_integer\": [1, 40]}, \"f\": {\"log\": [3, 3]}}",
                                    false);
    CHECK_OK(space);
    int counts[5][4] = {{0}}, alike = 0;
    for (int trial = 0; trial < DRAWS; trial++) {
        double x[6];
        CHECK_OK(sampler_suggest(space, NULL, 0, 1, trial, x, &t->error));
        // From 0.5 to 40.5, the last splits at 1.5, 4.5 and 13.5.
        double quarters[] = {(x[0] + 2) / 2, (log10(x[1]) + 8) / 2, x[2] - 1, x[3],
                             log(2 * x[4]) / log(3)};
        CHECK(x[2] == rint(x[2]) && x[4] == rint(x[4]) && x[5] == 3);
        for (int i = 0; i < 5; i++) {
            CHECK(quarters[i] >= 0 && quarters[i] < 4);
            counts[i][(int)quarters[i]]++;
        }
        alike += (int)quarters[0] == (int)quarters[1];
    }
    double allowed = 4 * sqrt(DRAWS * 0.25 * 0.75);
    for (int i = 0; i < 5; i++)
        for (int j = 0; j < 4; j++) CHECK_NEAR(counts[i][j], DRAWS / 4.0, allowed);
    CHECK_NEAR(alike, DRAWS / 4.0, allowed);
}

TEST(a_choice_inside_a_choice_applies_only_under_it) {
    const Space *space =
        read_space(t, "{\"brain\": [{\"n\": [3, 4]}, {\"m\": [[1, 2], [5]], \"k\": []}]}", true);
    CHECK_OK(space);
    CHECK(space->count == 4);
    double points[60][4];
    Observation seen[60];
    int first = 0;
    for (int i = 0; i < 60; i++) {
        double *x = points[i];
        CHECK_OK(sampler_suggest(space, seen, i, 2, i, x, &t->error));
        CHECK(isnan(x[1]) == (x[0] == 1) && isnan(x[2]) == (x[0] == 0) &&
              isnan(x[3]) == (x[0] == 0));
        seen[i] = (Observation){x, 0, x[1] == 1};
        first += i >= 20 && x[1] == 1;
    }
    CHECK_THAT(first > 20, "the best of four was drawn %d times in 40", first);
}

TEST(tpe_beats_random_search) {
    enum { SEEDS = 21 };
    for (const Objective *o = objectives; o->name; o++) {
        double regrets[2][SEEDS];
        for (int i = 0; i < 2 * SEEDS; i++)
            regrets[i % 2][i / 2] = objective_regret(o, i % 2, 100, (uint64_t)i / 2);
        double chance = median(regrets[0], SEEDS), learnt = median(regrets[1], SEEDS);
        CHECK_THAT(learnt >= 0 && learnt < chance / 2, "%s: %g against %g", o->name, learnt,
                   chance);
    }
}

TEST(a_wave_spreads_out) {
    enum { ENDED = 30, WAVE = 32 };
    const Space *space = read_space(t, "{\"a\": {\"linear\": [0, 1]}}", false);
    CHECK_OK(space);
    double points[ENDED + WAVE], log_std_count[2] = {0};
    Observation seen[ENDED + WAVE];
    for (int told = 0; told < 2; told++)
        for (int i = 0; i < ENDED + WAVE; i++) {
            int count = i < ENDED ? 0 : told ? i : ENDED;
            CHECK_OK(sampler_suggest(space, seen, count, 4, i, &points[i], &t->error));
            double distance = fabs(points[i] - 0.4);
            seen[i] = (Observation){&points[i], i < ENDED ? 0 : PROGRESS_PENDING, -distance};
            if (i >= ENDED) log_std_count[told] += distance / WAVE;
        }
    CHECK_THAT(log_std_count[1] > 1.5 * log_std_count[0], "%g against %g", log_std_count[1],
               log_std_count[0]);
}

TEST(tpe_avoids_where_trials_ended_early) {
    const Space *space = read_space(t, "{\"a\": {\"linear\": [0, 1]}}", false);
    CHECK_OK(space);
    double points[80], late = 0;
    Observation seen[80];
    for (int i = 0; i < 80; i++) {
        CHECK_OK(sampler_suggest(space, seen, i, 3, i, &points[i], &t->error));
        // The highest scores are those of trials that did not get far.
        seen[i] = (Observation){&points[i], points[i] < 0.5, points[i]};
        if (i >= 40) late += (points[i] > 0.3 && points[i] < 0.6) / 40.0;
    }
    CHECK_THAT(late > 0.5, "a share of %g was near the best", late);
}

static void release_set(void *set) { points_release(set); }

static PointSet *open_set(Test *t, const Space *space) {
    PointSet *set = test_allocate(t, sizeof *set);
    test_defer(t, release_set, set);
    return space && points_open(set, space, &t->error) ? set : NULL;
}

static bool same_settings(const Space *space, const double *a, const double *b, Error *error) {
    json_t *empty = json_object();
    json_t *first = space_apply(space, a, empty, error),
           *second = space_apply(space, b, empty, error);
    bool same = json_equal(first, second);
    json_decref(empty);
    json_decref(first);
    json_decref(second);
    return same;
}

// The sizes are worked out by hand.
static const struct {
    const char *text;
    bool design;
    int size;
} small_spaces[] = {
    {"{\"a\": [1, 2, 3], \"b\": {\"integer\": [-2, 2]}, \"c\": {\"log\": [3, 3]}}", false, 15},
    {"{\"a\": [\"x\", \"y\", \"x\"], \"b\": [[1], [1], [2], null]}", false, 6},
    {"{\"a\": {\"log_integer\": [1, 120]}}", false, 120},
    {"{\"a\": {\"linear\": [0.99999, 1.00005]}}", false, 16},
    {"{\"a\": {\"linear\": [-1.00002, -0.999997]}}", false, 6},
    {"{\"a\": [{\"n\": [3, 4]}, {\"m\": [1, 2, 5], \"k\": []}, {\"n\": [3, 4]}], \"b\": [0, 1]}",
     true, 10}};

TEST(every_point_is_drawn_once) {
    enum { MOST = 120, WIDEST = 8 };
    for (int k = 0; k < 2 * COUNT_OF(small_spaces); k++) {
        const Space *space = read_space(t, small_spaces[k / 2].text, small_spaces[k / 2].design);
        PointSet *set = open_set(t, space);
        CHECK_OK(set);
        int size = small_spaces[k / 2].size;
        double points[MOST][WIDEST];
        Observation seen[MOST];
        for (int i = 0; i < size; i++) {
            CHECK_THAT(points_count_left(set, 1000) == size - i, "space %d, trial %d", k / 2, i);
            CHECK_OK(sampler_suggest_new(set, seen, k % 2 ? i : 0, 5, i, points[i], &t->error));
            seen[i] = (Observation){points[i], 1, -points[i][0]};
            for (int j = 0; j < i; j++)
                CHECK_THAT(!same_settings(space, points[i], points[j], &t->error),
                           "space %d: trials %d and %d", k / 2, j, i);
        }
        CHECK(points_count_left(set, 1000) == 0 && !points_first_left(set, points[0]));
    }
}

TEST(a_draw_does_not_depend_on_which_later_trials_have_started) {
    enum { TRIALS = 60 };
    const Space *space = read_space(t, "{\"a\": {\"log_integer\": [1, 60]}}", false);
    PointSet *whole = open_set(t, space), *broken = open_set(t, space);
    CHECK_OK(whole && broken);
    double points[TRIALS], again;
    Observation seen[TRIALS];
    for (int i = 0; i < TRIALS; i++) {
        CHECK_OK(sampler_suggest_new(whole, seen, i, 6, i, &points[i], &t->error));
        seen[i] = (Observation){&points[i], 1, -points[i]};
        if (i % 2) points_add(broken, &points[i]);
    }
    for (int i = 0; i < TRIALS; i += 2) {
        CHECK_OK(sampler_suggest_new(broken, seen, i, 6, i, &again, &t->error));
        CHECK_THAT(again == points[i], "trial %d: %g, not %g", i, again, points[i]);
    }
}
