// What hotloop remembers for this user between commands, in $XDG_STATE_HOME/hotloop.
#ifndef BASE_STATE_H
#define BASE_STATE_H

// A text is kept under a hash of its key, in the folder `kind`. Where that cannot be written,
// nothing is remembered.
void state_write(const char *kind, const char *key, const char *text);
// NULL if there is none. It may be that of another key with the same hash. The caller frees it.
char *state_read(const char *kind, const char *key);

#endif
