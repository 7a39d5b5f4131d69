// The checks in which two batches take the same actions, and must show the same.
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "train/env_check.h"

// A first difference this small is rounding.
#define ROUNDING 1e-4f

typedef enum { TWINS_ALIKE, TWINS_ROUND_APART, TWINS_DIFFER, TWINS_BROKEN } Likeness;

static Likeness compare_numbers(float a, float b) {
    return a == b || (isnan(a) && isnan(b))            ? TWINS_ALIKE
           : fabsf(a - b) <= ROUNDING * (1 + fabsf(a)) ? TWINS_ROUND_APART
                                                       : TWINS_DIFFER;
}

// Describes the worst difference.
static Likeness compare_instance(const Walk *a, const Walk *b, int64_t env, Error *note) {
    const ViewLayout *layout = &a->task.view;
    const float *one = walk_view(a, env), *other = walk_view(b, env);
    Outcome first = a->outcomes[env], second = b->outcomes[env];
    Likeness worst = a->steps ? compare_numbers(first.reward, second.reward) : TWINS_ALIKE;
    if (worst)
        error_set(note, ERROR_NONE, "the reward is %.9g, not %.9g", second.reward, first.reward);
    bool same_bytes = memcmp(one, other, (size_t)a->observed_bytes) == 0;
    for (int32_t i = 0; !same_bytes && i < layout->inputs; i++) {
        float x = view_input(layout, one, i), y = view_input(layout, other, i);
        if (compare_numbers(x, y) <= worst) continue;
        worst = compare_numbers(x, y);
        error_set(note, ERROR_NONE, "observation[%d] is %.9g, not %.9g", i, y, x);
    }
    if (worst) return worst;
    if (a->steps && first.end != second.end)
        return NOTE(note, TWINS_DIFFER, "only one episode ends");
    return layout->mask &&
                   memcmp(one + layout->mask, other + layout->mask, (size_t)a->mask_bytes) != 0
               ? NOTE(note, TWINS_DIFFER, "the masks differ")
               : TWINS_ALIKE;
}

static Likeness compare_now(Walk *a, Walk *b, Error *note) {
    if (!walk_look(a, 0, note) || !walk_look(b, 0, note)) return TWINS_BROKEN;
    for (int64_t env = 0; env < b->envs; env++) {
        Likeness likeness = compare_instance(a, b, env, note);
        if (likeness)
            return error_prefix(note, "after %lld steps of instance %lld", (long long)a->steps,
                                (long long)env),
                   likeness;
    }
    return TWINS_ALIKE;
}

// The second may have fewer instances. A mask with no legal action is another check's to report.
static Likeness compare_walks(const Examination *x, Walk *a, Walk *b, Error *note) {
    Likeness likeness = compare_now(a, b, note);
    for (double end = clock_seconds() + x->seconds / 3; !likeness && a->steps < x->steps &&
                                                        clock_seconds() < end &&
                                                        examination_advance(a, note);) {
        if (b->steps) walk_restart(b);
        likeness = walk_step(b, a->actions, note) ? compare_now(a, b, note) : TWINS_BROKEN;
    }
    return likeness;
}

static Likeness compare_on(const Examination *x, Device *device, int64_t envs, Error *note) {
    Walk a = {0}, b = {0};
    Likeness likeness = walk_open(&a, x->task, x->cpu, EXAMINED_ENVS, note) &&
                                walk_open(&b, x->task, device, envs, note)
                            ? compare_walks(x, &a, &b, note)
                            : TWINS_BROKEN;
    if (!likeness)
        error_set(note, ERROR_NONE, "the same bits in %lld steps", (long long)a.steps * envs);
    walk_close(&a);
    walk_close(&b);
    return likeness;
}

static CheckResult conclude(Error *note, CheckResult result, const char *cause,
                            const char *remedy) {
    Error difference = *note;
    return NOTE(note, result, "%s: %.500s; %s", cause, difference.message, remedy);
}

// With fewer instances, what they share through a variable comes out differently.
CheckResult check_repeats(Examination *x, Error *note) {
    Likeness likeness = compare_on(x, x->cpu, EXAMINED_ENVS / 2 + 1, note);
    if (likeness == TWINS_ALIKE || likeness == TWINS_BROKEN)
        return likeness ? CHECK_FAILED : CHECK_PASSED;
    return conclude(
        note, CHECK_FAILED, "a second run gives different results",
        "keep all that changes in State, set every local variable, and draw only from the HlRng");
}

CheckResult check_gpu_results(Examination *x, Error *note) {
    if (!x->gpu) return NOTE(note, CHECK_SKIPPED, "no GPU is in use");
    Likeness likeness = compare_on(x, x->gpu, EXAMINED_ENVS, note);
    if (likeness == TWINS_ALIKE) return CHECK_PASSED;
    if (likeness == TWINS_BROKEN) return note->kind == ERROR_INPUT ? CHECK_BAD_INPUT : CHECK_FAILED;
    if (likeness == TWINS_ROUND_APART)
        return conclude(note, CHECK_WARNED, "the GPU rounds differently",
                        "for the same bits, use hotloop/maths.h and float throughout");
    return conclude(note, CHECK_FAILED, "the GPU gives different results",
                    "make one random draw in a statement, and keep all that changes in State");
}

// The first word that differs throughout, which is no padding, or else the first byte that does.
static size_t find_unset(const Environment *e, const uint8_t *clean, const uint8_t *other) {
    size_t byte = e->state_size;
    for (size_t at = 0; at < EXAMINED_ENVS * e->slot_size; at++) {
        if (at % e->slot_size >= e->state_size || clean[at] == other[at]) continue;
        if (at % 4 == 0) return at % e->slot_size;
        byte = MIN(byte, at % e->slot_size);
    }
    return byte;
}

// Whether this field alone, with its value from `slots`, changes an episode within so many steps.
static bool field_shows(const Examination *x, const CheckedField *field, const uint8_t *slots,
                        int64_t steps) {
    size_t stride = x->task->environment->slot_size;
    uint8_t *alone = calloc(EXAMINED_ENVS, stride);
    for (size_t at = field->offset; alone && at < EXAMINED_ENVS * stride; at += stride)
        memcpy(alone + at, slots + at, field->size);
    Examination brief = {.steps = steps, .seconds = x->seconds};
    Walk a = {0}, b = {0};
    Error ignored;
    bool shows = alone && walk_open(&a, x->task, x->cpu, EXAMINED_ENVS, &ignored) &&
                 walk_open(&b, x->task, x->cpu, EXAMINED_ENVS, &ignored) &&
                 walk_reset_from(&b, alone, &ignored) &&
                 compare_walks(&brief, &a, &b, &ignored) != TWINS_ALIKE;
    free(alone);
    walk_close(&a);
    walk_close(&b);
    return shows;
}

// Of the fields that differ after a reset, the first that matters by itself, or NULL.
static const CheckedField *find_unset_field(const Examination *x, const uint8_t *slots,
                                            const uint8_t *clean, const uint8_t *other,
                                            int64_t steps) {
    size_t stride = x->task->environment->slot_size;
    double end = clock_seconds() + x->seconds / 3;
    for (int i = 0; i < x->program.field_count && clock_seconds() < end; i++) {
        const CheckedField *field = &x->program.fields[i];
        bool differs = false;
        for (size_t at = field->offset; field->in_state && at < EXAMINED_ENVS * stride;
             at += stride)
            differs |= memcmp(clean + at, other + at, field->size) != 0;
        if (differs && field_shows(x, field, slots, steps)) return field;
    }
    return NULL;
}

static CheckResult compare_resets(Examination *x, uint8_t *slots, const char *before, Error *note) {
    Walk a = {0}, b = {0};
    bool ok = walk_open(&a, x->task, x->cpu, EXAMINED_ENVS, note) &&
              walk_open(&b, x->task, x->cpu, EXAMINED_ENVS, note) &&
              walk_reset_from(&b, slots, note);
    uint8_t *clean = ok ? walk_fetch_slots(&a, note) : NULL,
            *other = clean ? walk_fetch_slots(&b, note) : NULL;
    Likeness likeness = other ? compare_walks(x, &a, &b, note) : TWINS_BROKEN;
    if (likeness != TWINS_ALIKE && likeness != TWINS_BROKEN) {
        const Environment *e = x->task->environment;
        size_t byte = find_unset(e, clean, other);
        char cause[200];
        snprintf(cause, sizeof cause, "reset leaves State unset near byte %zu of %zu, and %s shows",
                 byte, e->state_size, before);
        const CheckedField *field = find_unset_field(x, slots, clean, other, a.steps);
        if (field)
            snprintf(cause, sizeof cause, "reset leaves State.%s unset, and %s shows",
                     examination_field_name(field), before);
        if (byte == e->state_size) snprintf(cause, sizeof cause, "two equal states part ways");
        conclude(note, CHECK_FAILED, cause,
                 "set every field in reset, or define HL_KEEPS_STATE if episodes are meant to "
                 "share some");
    }
    free(clean);
    free(other);
    walk_close(&a);
    walk_close(&b);
    return likeness ? CHECK_FAILED : CHECK_PASSED;
}

// An episode must not depend on what its state held before: first an earlier episode, then rubbish.
CheckResult check_reset(Examination *x, Error *note) {
    if (x->task->environment->keeps_state)
        return NOTE(note, CHECK_SKIPPED, "it defines HL_KEEPS_STATE");
    Walk used = {0};
    bool ok = walk_open(&used, x->task, x->cpu, EXAMINED_ENVS, note);
    for (double end = clock_seconds() + x->seconds / 3;
         ok && used.steps < x->steps && clock_seconds() < end;)
        if (!examination_advance(&used, note)) break;
    uint8_t *slots = ok ? walk_fetch_slots(&used, note) : NULL;
    walk_close(&used);
    CheckResult result =
        slots ? compare_resets(x, slots, "the last episode's value", note) : CHECK_FAILED;
    if (result == CHECK_PASSED) {
        memset(slots, 0x3f, EXAMINED_ENVS * x->task->environment->slot_size);
        result = compare_resets(x, slots, "whatever was there", note);
    }
    free(slots);
    return result == CHECK_PASSED ? NOTE(note, result, "no episode depends on the state before it")
                                  : result;
}
