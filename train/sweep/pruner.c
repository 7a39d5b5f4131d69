#include "train/sweep/pruner.h"

#include <math.h>
#include <stdlib.h>

#include "base/median.h"

enum { STARTUP_TRIALS = 5 };

bool pruner_fit(Pruner *p, const Study *s, int32_t count, Error *error) {
    double *scores = malloc(sizeof(double) * ((size_t)count + 1));
    if (!scores) return FAIL_RUNTIME(error, "out of memory");
    for (int32_t stage = 0; stage < study_stages(s); stage++) {
        bool prunes = s->plan->options.pruner == PRUNER_MEDIAN && stage + 1 < study_stages(s);
        int32_t complete = 0;
        for (int32_t i = 0; prunes && i < count; i++)
            if (s->trials[i].state == TRIAL_COMPLETE)
                scores[complete++] = study_mean(s, &s->trials[i], stage);
        p->medians[stage] = complete >= STARTUP_TRIALS ? median(scores, complete) : NAN;
    }
    free(scores);
    return true;
}

int32_t pruner_stop_stage(const Pruner *p, const Study *s, const Trial *trial) {
    double best = -INFINITY;
    for (int32_t stage = 0; stage < study_stages(s); stage++) {
        double score = study_mean(s, trial, stage);
        if (isnan(score)) break;
        best = fmax(best, score);
        if (best < p->medians[stage]) return stage + 1;
    }
    return 0;
}
