#include "base/gif.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/saved.h"

typedef struct {
    Gif *gif;
    int64_t frames;
} Recording;

static bool add_frame(void *context, const uint8_t *pixels, Error *error) {
    Recording *recording = context;
    recording->frames++;
    return gif_add_frame(recording->gif, pixels, error);
}

static bool record(Saved *saved, const char *path, Recording *recording, Error *error) {
    const HlSpec *spec = &saved->trainer.env_config.spec;
    recording->gif =
        gif_open(path, spec->picture_width, spec->picture_height, spec->frames_per_second, error);
    if (recording->gif && saved_play(saved, &(FrameSink){add_frame, recording}, error))
        return gif_finish(recording->gif, error);
    gif_abandon(recording->gif);
    return false;
}

static int run_command(const Arguments *a, Error *error) {
    const char *path = flag_text(a, "--gif");
    Saved saved = {0};
    Recording recording = {0};
    bool ok = (path || FAIL_INPUT(error, "say where the recording goes: --gif FILE")) &&
              output_check("--gif", path, "GIF8", error) &&
              saved_open(&saved, a->operands[0], a, 1, true, error) &&
              record(&saved, path, &recording, error);
    if (ok && flag_text(a, "--json")) {
        json_t *result = saved_describe(&saved);
        json_object_set_new(result, "gif", text_json_string(path));
        json_object_set_new(result, "frames", json_integer(recording.frames));
        print_json(result);
    } else if (ok) {
        printf("%s: %lld frames, mean return %.5g\n", path, (long long)recording.frames,
               score_episodes(saved.episodes, saved.trainer.mode.episodes).mean_return);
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
