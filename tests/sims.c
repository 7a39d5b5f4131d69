#include "tests/sims.h"

#include "base/config.h"

static void close_sim(void *object) {
    TestSim *s = object;
    memory_release(&s->memory);
    task_close(&s->task);
}

static size_t view_bytes(const TestSim *s) {
    return sizeof(float) * (size_t)(s->sim.batch.count * view_stride(&s->task.view));
}

static bool fetch_views(Test *t, TestSim *s) {
    return queue_download(s->queue, s->views, s->sim.batch.views, view_bytes(s), &t->error);
}

TestSim *test_sim(Test *t, Queue *queue, const char *id, const char *options, int64_t count,
                  uint64_t seed) {
    TestSim *s = test_allocate(t, sizeof *s);
    test_defer(t, close_sim, s);
    s->queue = queue;
    json_t *given = config_parse(options, strlen(options), "the test's options", &t->error);
    bool ok = given && task_open(&s->task, id, given, "", &t->error);
    json_decref(given);
    if (!ok) return NULL;
    sim_plan(&s->sim, &s->task, count, &s->memory);
    sim_plan_picture(&s->sim, &s->memory);
    if (!memory_commit(&s->memory, queue, &t->error) || !sim_open(&s->sim, queue, &t->error))
        return NULL;
    s->views = test_allocate(t, view_bytes(s));
    s->outcomes = test_allocate(t, sizeof(Outcome) * (size_t)count);
    sim_start(&s->sim, queue, seed, 0);
    return fetch_views(t, s) ? s : NULL;
}

static bool send_actions(Test *t, TestSim *s, const HlAction *actions) {
    const Batch *batch = &s->sim.batch;
    return queue_upload(s->queue, batch->actions, actions,
                        sizeof *actions * (size_t)batch->count * batch->components, &t->error);
}

static bool fetch_outcomes(Test *t, TestSim *s) {
    const Batch *batch = &s->sim.batch;
    return queue_download(s->queue, s->outcomes, batch->outcomes,
                          sizeof(Outcome) * (size_t)batch->count, &t->error);
}

bool test_sim_step(Test *t, TestSim *s, const HlAction *actions) {
    if (!send_actions(t, s, actions)) return false;
    sim_step(&s->sim, s->queue);
    return fetch_outcomes(t, s) && fetch_views(t, s);
}

bool test_sim_step_unseen(Test *t, TestSim *s, const HlAction *actions) {
    const Batch *batch = &s->sim.batch;
    if (!send_actions(t, s, actions)) return false;
    queue_launch(s->queue, s->task.environment->kernels.step, grid_items(batch->count, 1), batch);
    return fetch_outcomes(t, s);
}

bool test_sim_restart(Test *t, TestSim *s) {
    sim_restart(&s->sim, s->queue);
    return fetch_views(t, s);
}

void *test_sim_states(Test *t, const TestSim *s) {
    const Environment *e = s->task.environment;
    size_t count = (size_t)s->sim.batch.count;
    char *slots = test_allocate(t, count * e->slot_size);
    if (!queue_download(s->queue, slots, s->sim.batch.slots, count * e->slot_size, &t->error))
        test_fail(t, __FILE__, __LINE__, "%s", t->error.message);
    for (size_t i = 1; i < count; i++)
        memmove(slots + i * e->state_size, slots + i * e->slot_size, e->state_size);
    return slots;
}

uint8_t *test_sim_picture(Test *t, TestSim *s) {
    size_t bytes = (size_t)3 * s->task.spec.picture_width * s->task.spec.picture_height;
    uint8_t *pixels = test_allocate(t, bytes);
    sim_draw(&s->sim, s->queue);
    return queue_download(s->queue, pixels, s->sim.picture, bytes, &t->error) ? pixels : NULL;
}
