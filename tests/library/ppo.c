// A PPO policy, loaded from its file alone, acts as tests/reference/actor_critic.c says.
#include "tests/library/handles.h"
#include "tests/reference/actor_critic.h"
#include "tests/support/trainers.h"

enum { SAMPLES = 64, DRAWS = 4096 };

// A saved policy with disturbed weights, and the rollout whose observations it is shown.
typedef struct {
    Path file;
    Rollout rollout;
    Reference reference;
    HlPolicy *policy;
    uint8_t *observations, *masks;
    float *actions;
} Case;

// Instance i is shown sample first + i stride.
static void prepare(Test *t, Case *c, const char *settings, int32_t count, int first, int stride) {
    TRAINER(trainer, t->cpu, "n_envs: 8, n_steps: 8, n_epochs: 1, %s", settings);
    trainer->algorithm->iterate(trainer);
    const float *parameters;
    c->file = path_join(t->folder.text, "alone.safetensors");
    CHECK_OK((parameters = trainer_disturb(t, trainer, 0.4f)) &&
             trainer->algorithm->policy->save(trainer, c->file.text, &t->error));
    c->rollout = trainer_rollout(t, trainer);
    c->reference = reference_of(t, &ppo_of(trainer)->policy, &c->rollout, parameters);

    HlError error;
    HlPolicy *policy = test_policy(t, c->file.text, count, 3, &error);
    CHECK_CALL(policy);
    const HlSpaces *spaces = hl_policy_spaces(policy);
    size_t bytes = observation_bytes(spaces), choices = (size_t)hl_mask_size(spaces);
    c->observations = test_allocate(t, count * bytes);
    c->masks = trainer->env_config.obs.mask ? test_allocate(t, count * choices + 1) : NULL;
    c->actions = test_allocate(t, sizeof(float) * count * hl_action_size(spaces));
    for (int64_t i = 0; i < count; i++) {
        const float *obs = sample_record(&c->rollout.samples, first + i * stride);
        memcpy(c->observations + i * bytes, obs, bytes);
        if (c->masks) memcpy(c->masks + i * choices, obs + trainer->env_config.obs.mask, choices);
    }
    c->policy = policy;
}

// Of choosing `choice` for component j and, for the others, what the record holds.
static double log_prob_with(const Case *c, int64_t sample, int j, int32_t choice) {
    const Samples *samples = &c->rollout.samples;
    HlAction *action = record_action(samples, sample_record(samples, sample)), kept = action[j];
    action[j].choice = choice;
    double log_prob = reference_policy(&c->reference, sample).log_prob;
    action[j] = kept;
    return log_prob;
}

static void check_likeliest(Test *t, const char *settings, int *clipped) {
    Case c = {0};
    HlError error;
    prepare(t, &c, settings, SAMPLES, 0, 1);
    if (!c.policy) return;
    CHECK_CALL(hl_policy_act(c.policy, c.observations, c.masks, NULL, false, c.actions, &error));
    const HlActionSpace *space = &c.reference.policy->head.space;
    for (int k = 0; k < SAMPLES * space->count; k++) {
        int i = k / space->count, j = k % space->count;
        if (space->kind == HL_CONTINUOUS) {
            double mean = reference_policy(&c.reference, i).outputs[j];
            *clipped += mean < space->low[j] || mean > space->high[j];
            CHECK_NEAR(c.actions[k], fmin(fmax(mean, space->low[j]), space->high[j]), 1e-4);
        }
        for (int32_t other = 0; space->kind != HL_CONTINUOUS && other < space->choices[j]; other++)
            CHECK_THAT(log_prob_with(&c, i, j, (int32_t)c.actions[k]) >=
                           log_prob_with(&c, i, j, other) - 1e-4,
                       "%d is likelier than %g for sample %d of %s", other, c.actions[k], i,
                       settings);
    }
}

#define PROBE(options) "env: probe, env_kwargs: {components: 3, " options "}, "
#define SMALL "policy_kwargs: {net_arch: [12], log_std_init: -1}"

static const char *const cases[] = {
    PROBE("masked: true, offset: 40") "normalize: {clip_obs: 1.25}, " SMALL,
    PROBE("actions: multi_discrete, masked: true") SMALL,
    PROBE("actions: multi_binary, masked: true") "policy_kwargs: {net_arch: []}",
    PROBE("actions: continuous, offset: -7") "normalize: {clip_obs: 1.25, epsilon: 0.1}, " SMALL,
    PROBE("actions: continuous") "use_sde: true, normalize: {norm_obs: false}, " SMALL,
    "env: Pendulum-v1, policy_kwargs: {net_arch: {pi: [9, 7, 5], vf: [3]}, activation_fn: ELU}",
    "env: Pendulum-v1, policy_kwargs: {activation_fn: SiLU, mlp_layer_norm: true}",
    "env: snow, env_kwargs: {height: 3, width: 5}, " SMALL,
    "env: pixels, normalize: true, " SMALL};

TEST(takes_the_likeliest_legal_action_within_bounds) {
    int clipped = 0;
    for (int i = 0; i < COUNT_OF(cases) && !t->failed; i++) check_likeliest(t, cases[i], &clipped);
    CHECK(clipped > 0);
}

// The probability that component j is at most x, which lies below its upper bound.
static double share_up_to(const Case *c, int sample, int j, float x) {
    const HlActionSpace *space = &c->reference.policy->head.space;
    if (space->kind == HL_CONTINUOUS) {
        ReferenceAction v = reference_policy(&c->reference, sample);
        return 0.5 * erfc((v.outputs[j] - x) / sqrt(2 * v.variances[j]));
    }
    double below = 0, all = 0;
    for (int32_t choice = 0; choice < space->choices[j]; choice++) {
        double p = exp(log_prob_with(c, sample, j, choice));
        all += p;
        below += (float)choice <= x ? p : 0;
    }
    return below / all;
}

static void check_draws(Test *t, const char *settings, int sample) {
    Case c = {0};
    HlError error;
    prepare(t, &c, settings, DRAWS, sample, 0);
    if (!c.policy) return;
    CHECK_CALL(hl_policy_act(c.policy, c.observations, c.masks, NULL, true, c.actions, &error));
    const HlSpaces *spaces = hl_policy_spaces(c.policy);
    int32_t size = hl_action_size(spaces);
    for (int point = 0; point < 8 * size; point++) {
        int j = point % size, eighths = point / size, below = 0;
        float low = hl_action_low(spaces, j), high = hl_action_high(spaces, j);
        float x = low + (high - low) * (float)eighths / 8;
        for (int i = 0; i < DRAWS; i++) {
            CHECK(c.actions[i * size + j] >= low && c.actions[i * size + j] <= high);
            below += c.actions[i * size + j] <= x;
        }
        double p = share_up_to(&c, sample, j, x);
        CHECK_NEAR((double)below / DRAWS, p, 5 * sqrt(p * (1 - p) / DRAWS) + 1.0 / DRAWS);
    }
}

TEST(samples_its_distribution) {
    for (int i = 0; i < 6 && !t->failed; i++) check_draws(t, cases[i], 5 * i);
}

TEST(a_seed_fixes_the_draws_of_each_call) {
    Case c = {0};
    HlError error;
    prepare(t, &c, cases[3], SAMPLES, 0, 1);
    if (!c.policy) return;
    HlPolicy *twin = test_policy(t, c.file.text, SAMPLES, 3, &error);
    HlPolicy *other = test_policy(t, c.file.text, SAMPLES, 4, &error);
    HlPolicy *turns[] = {c.policy, twin, other, c.policy};
    float actions[COUNT_OF(turns)][SAMPLES * 3];
    for (int i = 0; i < COUNT_OF(turns); i++) {
        CHECK_CALL(hl_policy_act(turns[i], c.observations, NULL, NULL, true, actions[i], &error));
        CHECK((test_distance(actions[i], actions[0], SAMPLES * 3) == 0) == (i < 2));
    }
}

TEST(bad_observations_are_refused) {
    Case c = {0};
    HlError error = {0};
    prepare(t, &c, PROBE("inputs: 64") "policy_kwargs: {activation_fn: ReLU}", 2, 0, 1);
    if (!c.policy) return;
    float seen[2][64] = {{0}, {0, NAN}}, actions[] = {-1, -1};
    CHECK_DENIED(hl_policy_act(c.policy, seen, NULL, NULL, false, actions, &error),
                 "instance 1: number 1 of its observation");
    CHECK_DENIED(hl_policy_act(c.policy, NULL, NULL, NULL, false, actions, &error), "is NULL");

    for (int i = 0; i < 64; i++) seen[1][i] = 3.4e38f;
    CHECK(!hl_policy_act(c.policy, seen, NULL, NULL, false, actions, &error));
    CHECK(error.kind == HL_ERROR_RUNTIME && strstr(error.message, "output for instance 1"));

    memset(seen, 0, sizeof seen);
    uint8_t stuck[] = {1, 0, 0, 0, 0, 0}, forced[] = {0, 255, 0, 0, 0, 1};
    CHECK_DENIED(hl_policy_act(c.policy, seen, stuck, NULL, false, actions, &error),
                 "instance 1: its mask leaves component 0 no legal choice");
    CHECK(actions[0] == -1 && actions[1] == -1);
    CHECK_CALL(hl_policy_act(c.policy, seen, forced, NULL, true, actions, &error));
    CHECK(actions[0] == 1 && actions[1] == 2);
}
