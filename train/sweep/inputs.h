// The files that trials read: C files, tables, cartridges, prices and an initial policy. A study
// copies each into its environment/ once, and all its trials read the copies.
#ifndef TRAIN_SWEEP_INPUTS_H
#define TRAIN_SWEEP_INPUTS_H

#include "train/sweep/space.h"

// The files that the base settings or any choice name. It maps each path, as it was given, to the
// `original` file, its `copy` from the sweep's folder, whether the original `exists`, and for a C
// file its default `tables`.
json_t *inputs_find(const json_t *base, const Space *space);

// Whether the folder has a copy of each.
bool inputs_are_kept(const json_t *inputs, const char *folder);
// Makes the copies that the folder lacks. An original that differs from its copy, or is gone, is
// refused.
bool inputs_keep(const json_t *inputs, const char *folder, Error *error);

// Makes one trial's settings name the copies in this folder.
void inputs_redirect(const json_t *inputs, json_t *config, const char *folder);
// References to (not copies of) the strings in one trial's settings that may name files, under the
// keys that a resolved configuration has for them.
json_t *inputs_named(json_t *config);

// Where `now` names an input and `before` a file of that name in another place, `before` gets the
// path of `now`. The contents decide whether it is the same file.
void inputs_follow_moves(const json_t *inputs, json_t *before, const json_t *now);

#endif
