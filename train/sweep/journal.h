// A study's one record: a file of JSON lines that is only ever appended to, by any rank.
// docs/sweeps.md has the format.
#ifndef TRAIN_SWEEP_JOURNAL_H
#define TRAIN_SWEEP_JOURNAL_H

#include "base/file.h"

// It starts as zeros.
typedef struct {
    Path path;
    FILE *file;
    long position; // of the first line that has not been read
    int64_t lines; // before it
} Journal;

bool journal_open(Journal *journal, const char *path, Error *error);
void journal_close(Journal *journal);

// Releases the entry.
bool journal_append(Journal *journal, json_t *entry, Error *error);

// Hands on each entry that is new since the last call. A line that a crash cut short is left out.
bool journal_read(Journal *journal, bool (*take)(void *context, const json_t *entry, Error *),
                  void *context, Error *error);

#endif
