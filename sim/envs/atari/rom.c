// Finds ROM files, and checks them against the table of games.
#include "sim/envs/atari/rom.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/prefixes.h"

enum { ROM_MOST_BYTES = 1 << 20 }; // far more than any scheme takes

static uint32_t checksum(const Rom *rom) {
    return (uint32_t)crc32_z(0, (const Bytef *)rom->bytes, rom->size);
}

// The game that a file is named after, or NULL.
static const Game *namesake(const char *path) {
    Path stem = path_join("", path_name(path));
    stem.text[strcspn(stem.text, ".")] = '\0';
    return game_by_name(stem.text);
}

static bool refuse_other(const Rom *rom, const Game *expected, Error *error) {
    if (rom->game)
        return FAIL_INPUT(error, "the ROM %s is %s, and not %s", rom->path.text, rom->game->title,
                          expected->title);
    if (rom->size < expected->size)
        return FAIL_INPUT(error,
                          "the ROM %s is truncated: it has %zu bytes, and %s has %u. For a whole "
                          "one, " ROM_HINT,
                          rom->path.text, rom->size, expected->title, expected->size);
    return FAIL_INPUT(error,
                      "the ROM %s is unknown: it has %zu bytes with checksum %08x, and %s has %u "
                      "with %08x. For that one, " ROM_HINT,
                      rom->path.text, rom->size, checksum(rom), expected->title, expected->size,
                      expected->checksum);
}

bool rom_read(Rom *rom, const char *path, const Game *expected, Error *error) {
    free(rom->bytes);
    *rom = (Rom){0};
    rom->path = path_join("", path);
    if (!file_exists(path))
        return FAIL_INPUT(error,
                          "the ROM %.500s is missing: there is no such file. Mend the path, "
                          "or name a game, as in env_kwargs.game=pong, and `pip install ale-py`, "
                          "whose package has it, or set ALE_ROMS_DIR",
                          path);
    if (!(rom->bytes = file_read(path, ROM_MOST_BYTES, &rom->size, error)))
        return FAIL_WITHIN(error, "this is no ROM");
    rom->game = game_by_checksum(checksum(rom), rom->size);
    // Half of a cartridge can have the size of a smaller one.
    const Game *named = namesake(path);
    if (!expected && !rom->game && named && rom->size < named->size) expected = named;
    return !expected || rom->game == expected || refuse_other(rom, expected, error);
}

// Collections name their files in many ways.
static bool find_by_checksum(Rom *rom, const char *folder, const Game *game) {
    DIR *listing = opendir(folder);
    bool found = false;
    for (const struct dirent *entry; listing && !found && (entry = readdir(listing));) {
        Path path = path_join(folder, entry->d_name);
        struct stat file;
        Error other;
        found = stat(path.text, &file) == 0 && S_ISREG(file.st_mode) &&
                file.st_size == game->size && rom_read(rom, path.text, game, &other);
    }
    if (listing) closedir(listing);
    return found;
}

static bool keep_path(const char *path, void *kept) {
    *(Path *)kept = path_join("", path);
    return true;
}

static bool find_in_packages(const char *file, Path *path) {
    static const char *const below_prefix[] = {PYTHON_PACKAGES "/ale_py/roms", NULL};
    static const char *const below_folder[] = {"roms", NULL};
    return prefixes_search_variable(&(PrefixSearch){below_folder, file, keep_path, path},
                                    "PYTHONPATH", "ale_py") ||
           prefixes_search(&(PrefixSearch){below_prefix, file, keep_path, path}, NULL);
}

bool rom_find(Rom *rom, const Game *game, Error *error) {
    const char *folder = getenv("ALE_ROMS_DIR");
    char file[64];
    snprintf(file, sizeof file, "%s.bin", game->name);
    Path path;
    if (folder && *folder) {
        if (find_by_checksum(rom, folder, game)) return true;
        path = path_join(folder, file);
        if (file_exists(path.text)) return rom_read(rom, path.text, game, error);
    }
    if (find_in_packages(file, &path)) return rom_read(rom, path.text, game, error);
    return FAIL_INPUT(error,
                      "the ROM of %s (%s) is missing: ale-py is not in the Python on PATH, and "
                      "ALE_ROMS_DIR %s%.500s. To supply it, " ROM_HINT,
                      game->title, file,
                      !folder || !*folder     ? "is not set"
                      : folder_exists(folder) ? "has no such cartridge in "
                                              : "names no folder: ",
                      folder ? folder : "");
}

bool rom_refuse_size(const Rom *rom, Error *error) {
    return FAIL_INPUT(
        error,
        "the ROM %s is truncated, or is no cartridge: none that can be played has %zu "
        "bytes. For a whole one, " ROM_HINT,
        rom->path.text, rom->size);
}

bool rom_refuse_unknown(const Rom *rom, const char *prefix, Error *error) {
    return FAIL_INPUT(
        error,
        "the ROM %s is unknown: its checksum %08x is none of the 57 games', so it has "
        "no score, lives or end. For your own cartridge set %sscore_addresses. For one "
        "of the games, " ROM_HINT,
        rom->path.text, checksum(rom), prefix);
}
