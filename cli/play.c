#include "base/gif.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/saved.h"

typedef struct {
    Gif *gif;
    int64_t frames;
} Film;

static bool add_frame(void *context, const uint8_t *pixels, Error *error) {
    Film *film = context;
    film->frames++;
    return gif_add_frame(film->gif, pixels, error);
}

static bool record(Saved *saved, const char *path, Film *film, Error *error) {
    const HlSpec *spec = &saved->trainer.task.spec;
    film->gif =
        gif_open(path, spec->picture_width, spec->picture_height, spec->frames_per_second, error);
    if (film->gif && saved_play(saved, &(Watcher){add_frame, film}, error))
        return gif_finish(film->gif, error);
    gif_abandon(film->gif);
    return false;
}

static int run_command(const Arguments *a, Error *error) {
    const char *path = flag_text(a, "--gif");
    Saved saved = {0};
    Film film = {0};
    bool ok = (path || FAIL_INPUT(error, "say where the recording goes: --gif FILE")) &&
              output_check("--gif", path, "GIF8", error) &&
              saved_open(&saved, a->operands[0], a, 1, true, error) &&
              record(&saved, path, &film, error);
    if (ok && flag_text(a, "--json")) {
        json_t *result = saved_describe(&saved);
        json_object_set_new(result, "gif", text_json_string(path));
        json_object_set_new(result, "frames", json_integer(film.frames));
        print_json(result);
    } else if (ok) {
        printf("%s: %lld frames, mean return %.5g\n", path, (long long)film.frames,
               score_episodes(saved.episodes, saved.trainer.purpose.episodes).mean_return);
    }
    saved_close(&saved);
    return ok ? 0 : (int)error->kind;
}

const Command play_command = {"play",
                              "DIR --gif FILE [KEY=VALUE ...]",
                              "Record a saved policy's episode as a GIF",
                              {{"--gif", "FILE", "Where the recording goes"},
                               {"--episodes", "N", "How many, one after another (default 1)"},
                               SAVED_FLAGS},
                              1,
                              1,
                              true,
                              true,
                              run_command};
