// What a run's folder tells of it. Reading one compiles nothing, and takes no lock.
#ifndef TRAIN_REPORT_DOSSIER_H
#define TRAIN_REPORT_DOSSIER_H

#include "base/file.h"
#include "train/report/series.h"

#define COLUMN_RETURN "mean_return"

typedef struct Dossier {
    Path folder;
    json_t *settings; // by dotted key, without the seed
    json_t *seed;
    json_t *status, *profile; // NULL without the file
    int64_t rows;
    double steps, seconds; // of the last row, or else of the status
    json_t *names;         // of the columns beside those two
    Series *columns;
    Series clock, rate;
    struct Dossier *repeats; // a list of other runs with its settings and seed, which it owns
    struct Dossier *next;    // in a list
} Dossier;

// Appends to a list the folder's run, and the runs in its seed-<n>/. It may have neither.
bool dossiers_read(Dossier **list, const char *folder, Error *error);
void dossiers_release(Dossier *list);

// As strcmp, but "Mean Return" is mean_return.
int column_compare(const char *a, const char *b);
// NULL if it has no value.
const Series *dossier_column(const Dossier *dossier, const char *name);
double dossier_return(const Dossier *dossier); // the latest, or NaN

const char *dossier_state(const Dossier *dossier);
const char *dossier_failure(const Dossier *dossier);                  // or NULL
const char *dossier_setting(const Dossier *dossier, const char *key); // empty unless it is text

#endif
