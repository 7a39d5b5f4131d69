// How many genes a brain has, and which entries its masks leave.
#include <stdlib.h>

#include "tests/reference/brain.h"
#include "tests/support/evolutions.h"

#define FEW "algo: es, optimizer: {mu: 1, lambda_: 1}"
// 7 inputs and 3 outputs.
#define SMALL "env: probe, env_kwargs: {inputs: 7}, " FEW

static int present(const Trainer *trainer, int matrix) {
    const Mask *mask = &es_of(trainer)->genome_layout.masks[matrix];
    int count = 0;
    for (int i = 0; i < mask->rows * mask->columns; i++) count += mask->present[i];
    return count;
}

TEST(the_convolutional_brain_for_heist_has_upstreams_sizes) {
    TRAINER(trainer, t->queue, UPSTREAM_HEIST("") ", " FEW ", brain: " UPSTREAM_CNN_CTRNN);
    CHECK(trainer->parameters == 2337 && es_of(trainer)->genome_layout.brain.inputs == 320);
    CHECK(present(trainer, MATRIX_V) == 1200);
    CHECK(present(trainer, MATRIX_W) == 60 && present(trainer, MATRIX_T) == 60);
}

TEST(the_plain_brain_for_heist_has_upstreams_sizes) {
    TRAINER(trainer, t->queue,
            UPSTREAM_HEIST("environment_attributes: {screen_size: 16}") ", " FEW
                                                                        ", brain: " UPSTREAM_CTRNN(
                                                                            30, 32));
    CHECK(trainer->parameters == 4532 && es_of(trainer)->genome_layout.brain.inputs == 768);
    CHECK(present(trainer, MATRIX_V) == 4320);
    CHECK(present(trainer, MATRIX_W) == 60 && present(trainer, MATRIX_T) == 120);
}

TEST(genes_number_as_the_shapes_say) {
    static const struct {
        const char *brain;
        int genes;
    } cases[] = {
        {"type: CTRNN, number_neurons: 4", 4 * 8 + 4 * 4 + 4 * 3 + 2},
        {"number_neurons: 4, use_bias: false, optimize_state_boundaries: fixed", 4 * (7 + 4 + 3)},
        {"number_neurons: 4, optimize_state_boundaries: per_neuron", 4 * (8 + 4 + 3 + 2)},
        {"number_neurons: 4, optimize_state_boundaries: legacy, optimize_y0: true",
         4 * (8 + 4 + 3 + 1 + 2)},
        {"number_neurons: 4, v_mask: learned, v_mask_param: 50", 4 * (8 + 4 + 3) + 2},
        {"type: FeedForward_NumPy, hidden_layers: [5, 6]", 5 * 8 + 6 * 6 + 3 * 7},
        {"type: FeedForward_PyTorch, hidden_layers: [], use_bias: false", 3 * 7},
        {"type: LSTM_NumPy, lstm_num_layers: 2", 12 * (7 + 3 + 2) + 12 * (3 + 3 + 2)},
        {"type: LSTM_PyTorch, use_bias: false", 12 * (7 + 3)},
        {"type: ConcatenatedBrain_LSTM, feed_forward_front: {hidden_layers: [5]}",
         5 * 8 + 5 * 6 + 12 * (5 + 3 + 2)},
        {"type: ConcatenatedBrain_LSTM, feed_forward_back: {hidden_layers: [6, 2]}",
         24 * (7 + 6 + 2) + 6 * 7 + 2 * 7 + 3 * 3}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        TRAINER(trainer, t->queue, SMALL ", brain: {%s}", cases[i].brain);
        CHECK_THAT(trainer->parameters == cases[i].genes, "{%s} has %lld genes, not %d",
                   cases[i].brain, (long long)trainer->parameters, cases[i].genes);
    }
}

// The anchors of three rows over eight columns are in rows 0 0 0 1 1 1 2 2, since 0.5 rounds to 0.
TEST(a_logarithmic_mask_is_as_worked_out_on_paper) {
    const char *expected = "1111...1"
                           "..11111."
                           "1....111";
    Mask mask = {3, 8, NULL};
    CHECK_OK(mask_build(&mask, &(BrainPart){.masks = {{MASK_LOGARITHMIC, 9}}}, 0, &t->error));
    test_defer(t, free, mask.present);
    for (int i = 0; i < 3 * 8; i++) CHECK(mask.present[i] == (expected[i] != '.'));
}

TEST(logarithmic_masks_of_any_shape_follow_the_rule) {
    static const double bases[] = {1.05, 1.5, 2, 3, 4, 8, 10, 32};
    HlRng rng = hl_rng(1, 0, 0, 0);
    for (int i = 0; i < 400; i++) {
        Mask mask = {1 + hl_rng_below(&rng, 40), 1, NULL};
        mask.columns = i % 5 ? 1 + hl_rng_below(&rng, 70) : mask.rows;
        double base = bases[i % COUNT_OF(bases)];
        CHECK_OK(
            mask_build(&mask, &(BrainPart){.masks = {{MASK_LOGARITHMIC, base}}}, 0, &t->error));
        test_defer(t, free, mask.present);
        CHECK_THAT(memcmp(mask.present,
                          reference_logarithmic_mask(t, mask.rows, mask.columns, base),
                          (size_t)mask.rows * (size_t)mask.columns) == 0,
                   "%d x %d differs at base %g", mask.rows, mask.columns, base);
    }
}

static double overlap(const Trainer *first, int one, const Trainer *second, int other) {
    const uint8_t *a = es_of(first)->genome_layout.masks[one].present;
    const uint8_t *b = es_of(second)->genome_layout.masks[other].present;
    int both = 0;
    for (int i = 0; i < 100 * 100; i++) both += a[i] && b[i];
    return both / 1e4;
}

// Each share is of 10,000 entries, so its deviation is below 0.005.
TEST(random_masks_have_their_density_and_depend_only_on_their_own_seed) {
#define RANDOM                                                                                     \
    "env: probe, env_kwargs: {inputs: 100, choices: 100}, " FEW                                    \
    ", seed: %d, brain: {mask_seed: %d, "                                                          \
    "number_neurons: 100, v_mask: random, v_mask_param: 0.3, w_mask: random, w_mask_param: 0.6, "  \
    "t_mask: random, t_mask_param: 1}"
    TRAINER(first, t->queue, RANDOM, 1, 5);
    TRAINER(same, t->queue, RANDOM, 2, 5);
    TRAINER(other, t->queue, RANDOM, 1, 6);
    CHECK_NEAR(present(first, MATRIX_V) / 1e4, 0.3, 0.02);
    CHECK_NEAR(present(first, MATRIX_W) / 1e4, 0.6, 0.02);
    CHECK(present(first, MATRIX_T) == 10000);
    CHECK(overlap(first, MATRIX_V, same, MATRIX_V) == present(first, MATRIX_V) / 1e4);
    CHECK_NEAR(overlap(first, MATRIX_V, other, MATRIX_V), 0.3 * 0.3, 0.02);
    CHECK_NEAR(overlap(first, MATRIX_V, first, MATRIX_W), 0.3 * 0.6, 0.02);
}
