// How cartridges are found and recognised, and what Gymnasium's ids stand for.
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/config.h"
#include "sim/envs/atari/games.h"
#include "tests/support/vec_envs.h"

// A program that only loops, whose first four bytes are chosen to give it a game's checksum.
static bool forge(Test *t, const char *name, const char *path) {
    const Game *game = game_by_name(name);
    uint8_t *rom = test_allocate(t, game->size);
    memcpy(rom + game->size - 7, (const uint8_t[]){0x4c, 0xf9, 0xff, 0xf9, 0xff}, 5);
    uint32_t state = ~game->checksum;
    for (uint32_t i = game->size; i-- > 0;) {
        for (int bit = 0; bit < 8; bit++)
            state = state >> 31 ? (state ^ 0xedb88320u) << 1 | 1 : state << 1;
        state ^= rom[i];
    }
    state = ~state;
    memcpy(rom, &state, sizeof state);
    Path file = path_join(t->folder.text, path);
    return crc32_z(0, rom, game->size) == game->checksum &&
           folder_create(path_folder(file.text).text, &t->error) &&
           file_replace(file.text, rom, game->size, false, &t->error);
}

static const char *const variables[] = {"ALE_ROMS_DIR", "VIRTUAL_ENV", "CONDA_PREFIX",
                                        "PYTHONPATH",   "PATH",        "HOME"};

static void restore_variables(void *kept) {
    char **values = kept;
    for (int i = 0; i < COUNT_OF(variables); i++) {
        if (values[i]) setenv(variables[i], values[i], 1);
        else unsetenv(variables[i]);
        free(values[i]);
    }
}

// Points one variable into the test's folder, and the others at nothing.
static void look_only_in(Test *t, const char *variable, const char *folder) {
    char **values = test_allocate(t, sizeof variables);
    for (int i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        values[i] = value ? strdup(value) : NULL;
        setenv(variables[i],
               path_join(t->folder.text, strcmp(variables[i], variable) ? "nothing" : folder).text,
               1);
    }
    test_defer(t, restore_variables, values);
}

static void close_env(void *env_config) { env_config_close(env_config); }

// %s in the options is the test's folder.
static EnvConfig *open_env(Test *t, const char *id, const char *options) {
    EnvConfig *env_config = test_allocate(t, sizeof *env_config);
    test_defer(t, close_env, env_config);
    char text[2 * sizeof(Path)];
    const char *mark = strstr(options, "%s");
    snprintf(text, sizeof text, "%.*s%s%s", mark ? (int)(mark - options) : 0, options,
             mark ? t->folder.text : "", mark ? mark + 2 : options);
    json_t *given = config_parse(text, strlen(text), "the test's options", &t->error);
    bool ok = given && env_config_open(env_config, id, given, "env_kwargs.", &t->error);
    json_decref(given);
    return ok ? env_config : NULL;
}

TEST(a_game_is_found_wherever_ale_py_or_its_roms_may_be) {
    SKIP_UNLESS(!t->queue->device->is_gpu);
    CHECK_OK(forge(t, "pong", "any/Video Olympics (1977).a26") &&
             forge(t, "pong", "python/lib/python3.12/site-packages/ale_py/roms/pong.bin") &&
             folder_create(path_join(t->folder.text, "python/bin").text, &t->error));
    const char *const places[][2] = {{"ALE_ROMS_DIR", "any"},
                                     {"VIRTUAL_ENV", "python"},
                                     {"CONDA_PREFIX", "python"},
                                     {"PYTHONPATH", "python/lib/python3.12/site-packages"},
                                     {"PATH", "python/bin"}};
    for (int i = 0; i < COUNT_OF(places); i++) {
        look_only_in(t, places[i][0], places[i][1]);
        CHECK_OK(open_env(t, "atari", "{game: Pong}"));
    }
    CHECK_OK(open_env(t, "atari", "{rom: pong}"));
    CHECK_REFUSED(open_env(t, "ALE/Breakout-v5", "{}"), "Breakout (breakout.bin) is missing");
    CHECK(strstr(t->error.message, "pip install ale-py") &&
          strstr(t->error.message, "ALE_ROMS_DIR"));
}

static bool has_option(const EnvConfig *env_config, const char *key, double value) {
    const json_t *found = json_object_get(env_config->resolved, key);
    return json_is_number(found) && json_number_value(found) == value;
}

TEST(ids_mean_what_they_do_in_gymnasium) {
    SKIP_UNLESS(!t->queue->device->is_gpu);
    CHECK_OK(forge(t, "pong", "pong.bin"));
    look_only_in(t, "ALE_ROMS_DIR", ".");
    EnvConfig *v4 = open_env(t, "pongnoframeskip-V4", "{}"), *v5 = open_env(t, "ALE/Pong-v5", "{}");
    EnvConfig *usual = open_env(t, "atari", "{rom: '%s/pong.bin'}");
    EnvConfig *raw = open_env(t, "atari", "{game: pong, preprocess: false}");
    CHECK_OK(v4 && v5 && usual && raw);
    CHECK(strcmp(v4->registration->id, "PongNoFrameskip-v4") == 0);
    CHECK(v4->spec.actions.choices[0] == 6 && v4->obs.inputs == 210 * 160 * 3);
    CHECK(has_option(v4, "frameskip", 1) && has_option(v4, "repeat_action_probability", 0));
    CHECK(has_option(v5, "frameskip", 4) && has_option(v5, "repeat_action_probability", 0.25));
    CHECK(v4->spec.time_limit == 108000 && v5->spec.time_limit == 27000);
    CHECK(usual->spec.actions.choices[0] == 6 && usual->obs.inputs == 84 * 84 * 4);
    CHECK(raw->spec.actions.choices[0] == 18 && raw->obs.inputs == 210 * 160 * 3);
    CHECK(usual->warning.kind == ERROR_NONE);
    CHECK_REFUSED(open_env(t, "PongNoFrameskip-v5", "{}"), "did you mean 'PongNoFrameskip-v");
    CHECK_REFUSED(open_env(t, "ALE/Pong-v5", "{game: boxing}"), "which ALE/Pong-v5 is not");
}

TEST(a_rom_that_is_missing_truncated_or_unknown_is_called_that) {
    SKIP_UNLESS(!t->queue->device->is_gpu);
    CHECK_OK(forge(t, "pong", "pong.bin") && forge(t, "boxing", "other.bin"));
    const char *zeros = test_allocate(t, 2 << 20);
    const struct {
        const char *name;
        size_t size;
    } files[] = {{"odd.bin", 1000},
                 {"empty.bin", 0},
                 {"seaquest.bin", 2048},
                 {"own.bin", 2048},
                 {"huge.bin", 2 << 20}};
    for (int i = 0; i < COUNT_OF(files); i++)
        CHECK_OK(file_replace(path_join(t->folder.text, files[i].name).text, zeros, files[i].size,
                              false, &t->error));
    look_only_in(t, "ALE_ROMS_DIR", ".");
    const char *const cases[][3] = {
        {"atari", "{}", "is missing"},
        {"atari", "{rom: '%s/none.bin'}", "none.bin is missing"},
        {"atari", "{rom: '%s/odd.bin'}", "odd.bin is truncated"},
        {"atari", "{rom: '%s/empty.bin'}", "empty.bin is truncated"},
        {"atari", "{rom: '%s/huge.bin'}", "no ROM"},
        {"atari", "{rom: '%s'}", "no ROM"},
        {"atari", "{rom: '%s/seaquest.bin', preprocess: false}",
         "it has 2048 bytes, and Seaquest has 4096"},
        {"ALE/Seaquest-v5", "{}", "seaquest.bin is truncated"},
        {"atari", "{rom: '%s/own.bin'}", "own.bin is unknown"},
        {"ALE/Pong-v5", "{rom: '%s/own.bin'}", "own.bin is unknown"},
        {"ALE/Pong-v5", "{rom: '%s/other.bin'}", "is Boxing, and not Pong"},
        {"atari", "{game: pnog}", "did you mean 'pong'"},
        {"atari", "{game: pong, lives_address: 130}", "rules of its own"},
        {"atari", "{rom: '%s/own.bin', score_addresses: [1]}", "128"},
        {"atari", "{game: pong, frameskip: [4, 4]}", "must rise"},
        {"atari", "{game: pong, mode: 2}", "default mode"}};
    for (int i = 0; i < COUNT_OF(cases); i++)
        CHECK_REFUSED(open_env(t, cases[i][0], cases[i][1]), cases[i][2]);
    EnvConfig *looked_at = open_env(t, "atari", "{rom: '%s/own.bin', preprocess: false}");
    CHECK_OK(looked_at);
    CHECK(strstr(looked_at->warning.message, "own.bin is unknown"));
}
