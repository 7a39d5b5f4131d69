// Finds, reads and recognises cartridges.
#ifndef SIM_ENVS_ATARI_ROM_H
#define SIM_ENVS_ATARI_ROM_H

#include "base/file.h"
#include "sim/envs/atari/games.h"

#define ROM_HINT                                                                                   \
    "`pip install ale-py`, whose package has the games, or set ALE_ROMS_DIR to a folder that has " \
    "them, or give the file as env_kwargs.rom"

typedef struct {
    Path path;
    char *bytes; // the caller frees them
    size_t size;
    const Game *game; // NULL if it is none of the table's
} Rom;

// `expected` may be NULL. A file that is not that game is refused.
bool rom_read(Rom *rom, const char *path, const Game *expected, Error *error);
// From ALE_ROMS_DIR, or else from an installed ale-py.
bool rom_find(Rom *rom, const Game *game, Error *error);

// Both always return false. They say why a file that is none of the known games is not played.
bool rom_refuse_size(const Rom *rom, Error *error);
bool rom_refuse_unknown(const Rom *rom, const char *prefix, Error *error);

#endif
