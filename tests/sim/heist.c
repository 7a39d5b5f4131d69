// Heist's levels, motion and rewards. tests/peers compares them with procgen itself.
#include "sim/envs/heist/level.h"
#include "sim/envs/heist/render.h"
#include "tests/support/heists.h"

_Static_assert(sizeof(Maze) <= sizeof(uint32_t[HEIST_FRAME_WORDS]), "a maze fits the scratch");

static const char *const modes[] = {"easy", "hard", "memory", "fork"};

// The C++ standard gives this value for std::mt19937.
TEST(the_twister_is_mt19937) {
    uint32_t words[TWISTER_WORDS], found = 0;
    Twister twister = twister_start(words, 5489);
    Mersenne reference;
    mersenne_seed(&reference, 5489);
    for (int n = 0; n < 10000; n++) {
        found = twister_next(&twister);
        CHECK(found == mersenne_next(&reference));
        if (n < 1500) CHECK_THAT(twister_output(5489, n) == found, "output %d", n);
    }
    CHECK(found == 4123659995u);
}

static bool same_state(const Heist *s, const Burglary *b) {
    bool same = s->player.x == b->at[0] && s->player.y == b->at[1] && s->player.vx == b->speed[0] &&
                s->player.vy == b->speed[1] &&
                s->keys == b->held[0] + 2 * b->held[1] + 4 * b->held[2];
    for (int i = 0; i < HEIST_ITEMS; i++) {
        const HeistItem *item = &s->items[i];
        const Thing *thing = &b->things[i];
        if (i >= b->count || thing->gone) same &= item->kind == HEIST_GONE;
        else
            same &= " dkg"[item->kind] == thing->kind && item->colour == thing->colour &&
                    item->x == thing->at[0] && item->y == thing->at[1];
    }
    return same;
}

static bool same_level(const Heist *s, const Burglary *b) {
    for (int y = 0; y < HEIST_ROWS; y++)
        for (int x = 0; x < 32; x++)
            if ((s->floors[y] >> x & 1) != burglary_is_floor(b, x - HEIST_MARGIN, y - HEIST_MARGIN))
                return false;
    return same_state(s, b);
}

TEST(levels_equal_the_reference_s) {
    for (int mode = 0; mode < 4; mode++) {
        Heists h = heists_start(t, modes[mode], mode % 2 ? 2000000000 : 0, 400, "screen_size: 16");
        CHECK_OK(h.vec_env);
        const Heist *states = heists_fetch(t, h.vec_env);
        for (int i = 0; i < h.count; i++)
            CHECK_THAT(same_level(&states[i], &h.references[i]), "%s, level %u", modes[mode],
                       states[i].level);
    }
}

// One step of both, which must agree. Episodes that have ended play on.
static void check_step(Test *t, Heists *h) {
    CHECK_OK(heists_step(t, h, false));
    const Heist *states = heists_fetch(t, h->vec_env);
    for (int i = 0; i < h->count; i++) {
        StepResult outcome = h->vec_env->outcomes[i];
        CHECK_THAT(same_state(&states[i], &h->references[i]) && outcome.reward == h->rewards[i] &&
                       (outcome.done == DONE_TERMINATED) == h->references[i].ending,
                   "level %u, step %d", states[i].level, outcome.episode.length);
    }
}

// Every other player mostly follows burglary_advice, so that keys are taken and doors opened.
TEST(motion_equals_the_reference_s) {
    for (int mode = 0; mode < 4; mode++) {
        Heists h = heists_start(t, modes[mode], 500, 24, "screen_size: 16");
        CHECK_OK(h.vec_env);
        HlRng rng = hl_rng(1, 255, (uint64_t)mode, 0);
        for (int step = 1; step <= 1000 && !t->failed; step++) {
            for (int i = 0; i < h.count; i++) {
                bool advised = i % 2 && !h.references[i].done && hl_rng_below(&rng, 3);
                h.actions[i].choice = advised                ? burglary_advice(&h.references[i])
                                      : h.references[i].done ? 4
                                                             : hl_rng_below(&rng, 15);
            }
            check_step(t, &h);
            CHECK((h.vec_env->outcomes[0].done == DONE_TRUNCATED) == (step == 1000));
        }
    }
}

// Speeds are equal after a long rest, a push into a bend and a push back, so the player may then
// coast straight at the bend's inner corner. That decides about one episode in fifty.
TEST(a_tie_at_a_corner_follows_the_level_s_generator) {
    enum { WALK = 4, PUSH = WALK + 24, PERIOD = PUSH + 3, COUNT = 500 };
    Heists h = heists_start(t, "hard", 0, COUNT, "screen_size: 16");
    CHECK_OK(h.vec_env);
    HlRng rng = hl_rng(2, 255, 0, 0);
    int decided = 0;
    for (int step = 0; step < 1000 && !t->failed; step++) {
        int phase = step % PERIOD;
        for (int i = 0; i < COUNT; i++) {
            int32_t *action = &h.actions[i].choice;
            if (phase < WALK) *action = hl_rng_below(&rng, 9);
            else if (phase == PUSH) *action = (int[]){0, 2, 6, 8}[hl_rng_below(&rng, 4)];
            else *action = phase == PUSH + 1 ? 8 - *action : 4;
            if (phase < PERIOD - 1) continue;
            Burglary fair = h.references[i], biased = fair;
            biased.ignores_ties = true;
            burglary_step(&fair, *action);
            burglary_step(&biased, *action);
            decided += fair.at[0] != biased.at[0];
        }
        if (phase == PERIOD - 1) check_step(t, &h);
        else CHECK_OK(heists_step(t, &h, false));
    }
    CHECK_THAT(decided >= 5, "only %d ties mattered", decided);
}

// Advice never leads through a locked door, and fails if one bars the way to the next key.
TEST(every_level_is_solved_key_by_key_and_pays_by_its_mode) {
    for (int mode = 0; mode < 4; mode++) {
        Heists h = heists_start(t, modes[mode], 7000, 40, "screen_size: 16");
        CHECK_OK(h.vec_env);
        int solved = 0, full = 0;
        for (int step = 0; step < 1000 && solved < h.count; step++) {
            for (int i = 0; i < h.count; i++) {
                h.actions[i].choice = h.references[i].done ? 4 : burglary_advice(&h.references[i]);
                CHECK(h.actions[i].choice >= 0);
            }
            CHECK_OK(heists_step(t, &h, false));
            for (int i = 0; i < h.count; i++) {
                StepResult outcome = h.vec_env->outcomes[i];
                if (outcome.done != DONE_TERMINATED) continue;
                const Heist *s = &heists_fetch(t, h.vec_env)[i];
                CHECK(s->keys == (1 << h.references[i].count / 2) - 1);
                float total = outcome.episode.total_reward;
                CHECK(mode == HEIST_FORK ? outcome.reward == 1 && total <= 7 : total == 10);
                solved++, full += total == 7;
            }
        }
        CHECK_THAT(solved == h.count, "%d solved in %s", solved, modes[mode]);
        CHECK(mode != HEIST_FORK || full > h.count / 2);
    }
}

enum { CHOSEN = 40 };

// The levels of two episodes, [2][CHOSEN], or NULL.
static const uint32_t *chosen_levels(Test *t, const char *given) {
    char options[200];
    snprintf(options, sizeof options, "{max_episode_steps: 1, screen_size: 16, %s}", given);
    TestVecEnv *s = test_vec_env(t, t->queue, "heist", options, CHOSEN, 3);
    uint32_t *levels = test_allocate(t, sizeof *levels * 2 * CHOSEN);
    for (int episode = 0; s && episode < 2; episode++) {
        const Heist *states = heists_fetch(t, s);
        for (int i = 0; i < CHOSEN; i++) {
            Burglary reference;
            burglary_start(&reference, "hard", levels[episode * CHOSEN + i] = states[i].level);
            if (!same_level(&states[i], &reference)) return NULL;
        }
        if (!test_vec_env_step(t, s, (HlAction[CHOSEN]){{0}}) || !test_vec_env_restart(t, s))
            return NULL;
    }
    return s ? levels : NULL;
}

TEST(options_choose_the_levels) {
    const uint32_t *few = chosen_levels(t, "start_level: 100, num_levels: 3");
    const uint32_t *any = chosen_levels(t, "");
    const uint32_t *cycle =
        chosen_levels(t, "start_level: 5, num_levels: 7, numbered_levels: true");
    const uint32_t *last = chosen_levels(t, "start_level: 2147483640, numbered_levels: true");
    const uint32_t *one = chosen_levels(t, "distribution_mode: exploration");
    CHECK_OK(few && any && cycle && last && one);
    int seen = 0, changed = 0;
    for (uint32_t i = 0; i < 2 * CHOSEN; i++) {
        uint32_t env = i % CHOSEN;
        CHECK(few[i] >= 100 && few[i] < 103 && one[i] == 876640971);
        CHECK(cycle[i] == 5 + env % 7 && last[i] == (2147483640 + env) % 2147483647);
        for (uint32_t j = 0; j < i; j++) CHECK(any[i] != any[j]);
        seen |= 1 << (few[i] - 100);
        changed += few[i] != few[env];
    }
    CHECK(seen == 7 && changed > CHOSEN / 3);
}
