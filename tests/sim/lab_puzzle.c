// The puzzles that the device generates.
#include "tests/support/labs.h"

enum { PUZZLES = 10000 };

static int count_rooms(const Tour *tour) {
    int rooms = 0;
    for (int row = 0; row < 8; row += 3)
        for (int column = 0; column < 11; column += 4) rooms += tour->floor[column][row];
    return rooms;
}

static bool is_in_room(const Tour *tour, int column, int row) {
    return column % 4 < 3 && row % 3 < 2 && tour->floor[column - column % 4][row - row % 3];
}

// Rooms are whole. Other floor joins two of them, at the upper row or the middle column.
static void check_floor(Test *t, const Tour *tour) {
    int links = 0;
    for (int column = 0; column < 11; column++)
        for (int row = 0; row < 8; row++) {
            bool east = column % 4 == 3 && row % 3 == 1, north = column % 4 == 1 && row % 3 == 2;
            if ((east || north) && tour->floor[column][row]) {
                CHECK(is_in_room(tour, column - east, row - north) &&
                      is_in_room(tour, column + east, row + north));
                links++;
            } else {
                CHECK(tour->floor[column][row] == is_in_room(tour, column, row));
            }
        }
    int rooms = count_rooms(tour), doorless = links - tour->gate_count;
    CHECK(rooms >= 3 && rooms <= 7 && links >= rooms - 1 && links <= rooms + 2);
    CHECK(doorless == 0 || doorless == 1);
}

static void check_contents(Test *t, const Tour *tour) {
    int goals = 0;
    for (const Prop *prop = tour->props; prop < tour->props + tour->prop_count; prop++) {
        goals += prop->kind == 'g';
        CHECK(tour_is_floor(tour, prop->at[0], prop->at[1]));
        CHECK(prop->kind == 'g' || prop->colour < 5);
        for (const Prop *other = tour->props; other < prop; other++)
            CHECK(prop->at[0] != other->at[0] || prop->at[1] != other->at[1]);
    }
    for (int i = 0; i < tour->gate_count; i++)
        CHECK(tour_is_floor(tour, tour->gates[i].at[0], tour->gates[i].at[1]));
    int column = (int)tour->at[0] / 100, row = (int)tour->at[1] / 100;
    CHECK(goals == 1 && is_in_room(tour, column, row) && (row % 3 == 1 || column % 4 == 1));
    CHECK(tour->at[0] == 100 * column + 50 && tour->at[1] == 100 * row + 50);
}

// Only a trap repeats a key.
static bool has_lure(const Tour *tour) {
    int keys[5] = {0};
    for (const Prop *prop = tour->props; prop < tour->props + tour->prop_count; prop++)
        if (prop->kind == 'k' && ++keys[prop->colour] == 2) return true;
    return false;
}

TEST(every_one_of_10_000_puzzles_is_well_formed_and_solvable) {
    int count = test_is_emulated(t) ? 40 : PUZZLES;
    TestVecEnv *s = lab_vec_env(t, t->queue, false, 1, 1, 4, count);
    CHECK_OK(s);
    const Tour *tours = lab_tours(t, s, false);
    int lengths[4] = {0}, starts[9] = {0}, quadrants[4] = {0}, colours[5] = {0}, traps = 0;
    for (int i = 0; i < count; i++) {
        const Tour *tour = &tours[i];
        check_floor(t, tour);
        check_contents(t, tour);
        int doors = tour_solve(tour);
        CHECK_THAT(!t->failed && doors >= 1 && doors <= 3, "puzzle %d takes %d doors", i, doors);
        lengths[doors]++;
        starts[(int)tour->at[1] / 300 * 3 + (int)tour->at[0] / 400]++;
        quadrants[(int)tour->degrees / 90]++;
        colours[tour->props[0].colour]++;
        traps += has_lure(tour);
    }
    if (count < PUZZLES) return;
    // Void layouts and extra doors favour short chains a little.
    for (int doors = 1; doors <= 3; doors++) CHECK_NEAR(lengths[doors], PUZZLES / 3.0, 600);
    for (int i = 0; i < 9; i++) CHECK_NEAR(starts[i], PUZZLES / 9.0, 150);
    for (int i = 0; i < 4; i++) CHECK_NEAR(quadrants[i], PUZZLES / 4.0, 170);
    for (int i = 0; i < 5; i++) CHECK_NEAR(colours[i], PUZZLES / 5.0, 160);
    // Two chains in three are long enough for one.
    CHECK_THAT(traps > PUZZLES / 2 && traps < PUZZLES * 2 / 3 + 150, "%d traps", traps);
}

// Without this the solver could be one that says yes to everything.
TEST(without_the_first_key_the_goal_is_out_of_reach) {
    enum { COUNT = 200 };
    TestVecEnv *s = lab_vec_env(t, t->cpu, false, 1, 1, 4, COUNT);
    CHECK_OK(s);
    Tour *tours = lab_tours(t, s, false);
    int lost = 0;
    for (Tour *tour = tours; tour < tours + COUNT; tour++) {
        tour->props[0].gone = true;
        lost += tour_solve(tour) < 0;
    }
    // An extra door can lead round the first.
    CHECK_THAT(lost > 0.9 * COUNT, "%d are lost", lost);
}

TEST(a_scripted_player_walks_to_the_goal_and_the_next_puzzle_is_another) {
    enum { COUNT = 300 };
    SKIP_UNLESS(!test_is_emulated(t));
    TestVecEnv *s = lab_vec_env(t, t->queue, false, 1, 1, 1, COUNT);
    CHECK_OK(s);
    const Lab *firsts = test_vec_env_states(t, s);
    Tour *tours = lab_tours(t, s, false);
    HlAction actions[COUNT];
    int doors[COUNT], solved = 0, repeated = 0;
    for (int i = 0; i < COUNT; i++) doors[i] = tour_solve(&tours[i]);
    for (int frame = 0; frame < 3600 && solved < COUNT; frame++) {
        for (int i = 0; i < COUNT && frame % 4 == 0; i++)
            if (doors[i]) actions[i].choice = tour_advice(&tours[i]);
        CHECK_OK(test_vec_env_step_unseen(t, s, actions));
        vec_env_restart(&s->vec_env, s->queue);
        const Lab *states = test_vec_env_states(t, s);
        for (int i = 0; i < COUNT; i++) {
            StepResult outcome = s->outcomes[i];
            if (doors[i] && outcome.done == DONE_NONE) {
                tour_follow(&tours[i], &states[i]);
            } else if (doors[i]) {
                CHECK_THAT(outcome.done == DONE_TERMINATED &&
                               outcome.episode.total_reward == (float)(50 + 2 * doors[i]),
                           "puzzle %d of %d doors pays %g", i, doors[i],
                           outcome.episode.total_reward);
                CHECK(states[i].frame == 0 && states[i].held == LAB_NOTHING);
                repeated += !memcmp(states[i].links, firsts[i].links, sizeof states[i].links);
                doors[i] = 0, solved++;
            }
        }
    }
    CHECK(solved == COUNT && repeated == 0);
}
