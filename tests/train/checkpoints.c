// Checkpoints whose checksum fits, but whose numbers no run could have saved.
#include "kernels/evolve/hall_of_fame.h"
#include "tests/support/trainers.h"
#include "train/run/checkpoint.h"

#define SHORT "env: CartPole-v1, env_kwargs: {max_episode_steps: 4}, "
#define PPO SHORT "n_steps: 4, batch_size: 4, n_epochs: 1, policy_kwargs: {net_arch: [2]}"
#define ES SHORT "brain: {number_neurons: 1}, optimizer: {mu: 2, lambda_: 2, hof_size: 2}"
#define IMPALA SHORT "num_actors: 3, unroll_length: 2, core_size: 2, network: shallow"

enum {
    ROW = offsetof(HallEntry, row) / sizeof(int64_t),
    MEMBER = sizeof(HallEntry) / sizeof(int64_t)
};

typedef struct {
    const char *tensor;
    int index; // in words of 8 bytes
    int64_t value;
} Edit;

static void check_refusals(Test *t, const char *settings, const Edit *edits, int count) {
    TRAINER(trainer, t->queue, "%s", settings);
    Path sound = path_join(t->folder.text, "sound"), edited = path_join(t->folder.text, "edited");
    LoopState scores = {0};
    CHECK_OK(trainer->algorithm->restore(trainer, FROM_SCRATCH, &t->error));
    for (int i = 0; i < 2; i++) trainer->algorithm->iterate(trainer);
    CHECK_OK(queue_wait(&trainer->queue, &t->error) &&
             checkpoint_save(trainer, &scores, sound.text, &t->error));
    for (const Edit *edit = edits; edit < edits + count; edit++) {
        const Buffer *buffer = test_saved_buffer(&trainer->memory, edit->tensor);
        CHECK(buffer);
        CHECK_OK(checkpoint_load(trainer, &scores, sound.text, &t->error) &&
                 queue_upload(&trainer->queue, (int64_t *)buffer->data + edit->index, &edit->value,
                              sizeof edit->value, &t->error) &&
                 checkpoint_save(trainer, &scores, edited.text, &t->error));
        CHECK_REFUSED(checkpoint_load(trainer, &scores, edited.text, &t->error), edit->tensor);
        CHECK(strstr(t->error.message, "edited is damaged"));
    }
}

TEST(a_count_below_zero_or_near_overflow_is_refused) {
    const Edit ppo[] = {{"counters", 0, INT64_MAX},
                        {"counters", 2, -1},
                        {"clock", 0, INT64_MAX},
                        {"adam.count", 0, -1},
                        {"episodes.counts", 0, -3}};
    const Edit es[] = {{"search.generation", 0, -1}, {"summary", 0, INT64_MAX}};
    check_refusals(t, PPO, ppo, COUNT_OF(ppo));
    check_refusals(t, ES, es, COUNT_OF(es));
}

TEST(a_hall_of_fame_that_points_outside_itself_is_refused) {
    const Edit edits[] = {{"hall.count", 0, 3},
                          {"hall.count", 0, -1},
                          {"hall.members", ROW, 3},
                          {"hall.members", 2 * MEMBER + ROW, -1}};
    check_refusals(t, ES, edits, COUNT_OF(edits));
}

// A resume plays again every round that the learner has not had.
TEST(rounds_that_do_not_fit_the_updates_are_refused) {
    const Edit edits[] = {{"counters", 0, (int64_t)1 << 40}, {"counters", 1, 0}};
    check_refusals(t, IMPALA, edits, COUNT_OF(edits));
}
