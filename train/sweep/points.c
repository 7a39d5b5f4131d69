#include "train/sweep/points.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool find_originals(const json_t *choices, int32_t **originals, Error *error) {
    if (!(*originals = calloc(json_array_size(choices), sizeof **originals)))
        return FAIL_RUNTIME(error, "out of memory");
    json_t *firsts = json_object(), *choice;
    size_t i;
    json_array_foreach (choices, i, choice) {
        // 1 and 1.0 are one value. Larger whole numbers, such as seeds, may not fit a double.
        bool real = json_is_number(choice) && fabs(json_number_value(choice)) < 0x1p53;
        json_t *value = real ? json_real(json_number_value(choice) + 0.0) : json_incref(choice);
        char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_SORT_KEYS);
        const json_t *first = json_object_get(firsts, text);
        (*originals)[i] = (int32_t)(first ? (size_t)json_integer_value(first) : i);
        if (!first) json_object_set_new(firsts, text, json_integer((json_int_t)i));
        free(text);
        json_decref(value);
    }
    json_decref(firsts);
    return true;
}

// Sets the dimensions from `first` on to their lowest values.
static void rewind_from(const Space *space, int32_t first, double *point) {
    for (int32_t i = first; i < space->count; i++) {
        const Dimension *d = &space->dimensions[i];
        point[i] = !dimension_applies(d, point) ? NAN : d->choices ? 0 : d->low;
    }
}

bool points_open(PointSet *set, const Space *space, Error *error) {
    *set = (PointSet){.space = space, .taken = json_object()};
    rewind_from(space, 0, set->cursor);
    for (int32_t i = 0; i < space->count; i++)
        if (space->dimensions[i].choices &&
            !find_originals(space->dimensions[i].choices, &set->originals[i], error))
            return false;
    return true;
}

void points_release(PointSet *set) {
    json_decref(set->taken);
    for (int32_t i = 0; i < SPACE_MAX_DIMENSIONS; i++) free(set->originals[i]);
}

// Returns its size in bytes. Adding 0 turns -0 into 0.
static size_t make_key(const PointSet *set, const double *point, double *key) {
    size_t count = 0;
    for (int32_t i = 0; i < set->space->count; i++)
        if (!isnan(point[i]))
            key[count++] = set->originals[i] ? set->originals[i][(size_t)point[i]] : point[i] + 0.0;
    return count * sizeof *key;
}

bool points_has(const PointSet *set, const double *point) {
    double key[SPACE_MAX_DIMENSIONS];
    size_t size = make_key(set, point, key);
    return json_object_getn(set->taken, (const char *)key, size) != NULL;
}

void points_add(PointSet *set, const double *point) {
    double key[SPACE_MAX_DIMENSIONS];
    size_t size = make_key(set, point, key);
    json_object_setn_new_nocheck(set->taken, (const char *)key, size, json_true());
}

// NaN after the last.
static double next_value(const PointSet *set, int32_t index, double x) {
    const Dimension *d = &set->space->dimensions[index];
    if (d->choices) {
        for (size_t i = (size_t)x + 1; i < json_array_size(d->choices); i++)
            if ((size_t)set->originals[index][i] == i) return (double)i;
        return NAN;
    }
    if (x >= d->high) return NAN;
    if (d->whole) return x + 1;
    double step = fmax(fabs(x) * 1e-7, DBL_MIN);
    while (space_round(x + step) <= x) step *= 2;
    return fmin(space_round(x + step), d->high);
}

// Moves to the next point. After the last it returns false and leaves the point unchanged.
static bool advance(const PointSet *set, double *point) {
    for (int32_t i = set->space->count - 1; i >= 0; i--) {
        double next = isnan(point[i]) ? NAN : next_value(set, i, point[i]);
        if (isnan(next)) continue;
        point[i] = next;
        rewind_from(set->space, i + 1, point);
        return true;
    }
    return false;
}

bool points_first_left(PointSet *set, double *point) {
    while (points_has(set, set->cursor))
        if (!advance(set, set->cursor)) return false;
    memcpy(point, set->cursor, sizeof *point * (size_t)set->space->count);
    return true;
}

int32_t points_count_left(const PointSet *set, int32_t most) {
    double point[SPACE_MAX_DIMENSIONS];
    memcpy(point, set->cursor, sizeof point);
    int32_t count = 0;
    for (bool more = true; more && count < most; more = advance(set, point))
        count += !points_has(set, point);
    return count;
}
