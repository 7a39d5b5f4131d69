#include "train/run/consensus.h"

#include <stdlib.h>
#include <string.h>

#include "train/run/identity.h"

json_t *consensus_broadcast(Ranks *ranks, const json_t *tree, const char *what, Error *error) {
    char *text = ranks_lead(ranks) ? json_dumps(tree, JSON_COMPACT) : NULL;
    size_t size = text ? strlen(text) : 0;
    bool ok = ranks_broadcast(ranks, &size, sizeof size, what, error);
    if (ok && !text) text = malloc(size + 1);
    ok = ok && (text || FAIL_RUNTIME(error, "out of memory")) &&
         ranks_broadcast(ranks, text, size, what, error);
    json_t *copy = ok ? json_loadb(text, size, JSON_ALLOW_NUL, NULL) : NULL;
    if (ok && !copy) error_set(error, ERROR_RUNTIME, "out of memory");
    free(text);
    return copy;
}

// Releases `own`.
static bool compare(Ranks *ranks, json_t *own, const char *what, const char *hint, Error *error) {
    json_t *first = consensus_broadcast(ranks, own, what, error);
    Error difference;
    bool ok = first && (identity_compare(first, own, &difference) ||
                        FAIL_INPUT(error, "%s on rank 0; %s", difference.message, hint));
    json_decref(first);
    json_decref(own);
    return ranks_agree(ranks, ok, what, error);
}

bool consensus_on_settings(Ranks *ranks, const Trainer *trainer, Error *error) {
    if (!ranks) return true;
    json_t *own = json_deep_copy(trainer->config);
    env_identify(&trainer->env_config, own);
    json_object_del(own, "device");
    json_object_set_new(own, "hotloop's version", json_string(HOTLOOP_VERSION));
    return compare(ranks, own, "the comparison of the configurations",
                   "every rank needs the same configuration", error);
}

bool consensus_on_plan(const Trainer *trainer, Error *error) {
    Ranks *ranks = trainer->mode.ranks;
    return !ranks || compare(ranks,
                             json_pack("{s:s, s:s, s:I}", "path", trainer_path(trainer),
                                       "precision", trainer_precision(trainer),
                                       "the count of parameters", (json_int_t)trainer->parameters),
                             "the comparison of the plans",
                             "give path and precision values that suit every rank's device", error);
}
