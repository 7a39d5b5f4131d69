#include "tools/bench/scaling.h"

#include <stdio.h>

// The benchmark's configuration, scaled for `count` ranks.
static json_t *scale_for_ranks(const json_t *given, int count, Error *error) {
    Trainer trainer = {0};
    json_t *config = trainer_configure(&trainer, given, error) ? json_incref(trainer.config) : NULL;
    if (config) trainer.algorithm->config->scale_for_ranks(config, count);
    trainer_close(&trainer);
    return config;
}

// One rank runs as it would alone, with no collectives.
static bool measure_point(const json_t *given, Device *device, Ranks *ranks, double seconds,
                          ScalingPoint *point, Error *error) {
    Ranks *group = point->ranks > 1 ? ranks : NULL;
    json_t *config = scale_for_ranks(given, point->ranks, error);
    bool ok = config && ranks_connect(group, device, error);
    if (ok && group) snprintf(point->carrier, sizeof point->carrier, "%s", ranks_transport(group));
    ok = ok && bench_measure_ranks(device, group, config, seconds, &point->measurement, error);
    ok = ranks_agree(group, ok, "the end of a benchmark", error);
    ranks_disconnect(group);
    json_decref(config);
    return ok;
}

bool scaling_measure(const Benchmark *benchmark, Device *device, Ranks *ranks,
                     Assignments assignments, double seconds,
                     void (*show)(void *context, const ScalingPoint *), void *context,
                     Error *error) {
    Rank place = ranks_place(ranks);
    int all = rank_count(place);
    json_t *given = bench_settings(benchmark, device, assignments, error);
    bool ok = given != NULL;
    double alone = 0;
    for (int count = 1; ok && count <= all; count = count < all ? MIN(2 * count, all) : all + 1) {
        ScalingPoint point = {.ranks = count};
        if (!ranks_shrink(ranks, count, error)) ok = false;
        else if (place.index >= count) ok = ranks_expand(ranks, true, error);
        else
            ok = ranks_expand(ranks, measure_point(given, device, ranks, seconds, &point, error),
                              error);
        if (ok && place.index == 0) {
            if (count == 1) alone = point.measurement.value;
            point.efficiency = point.measurement.value / (alone * count);
            show(context, &point);
        }
        json_decref(point.measurement.config);
    }
    json_decref(given);
    return ok;
}
