#include <strings.h>

#include "base/file.h"
#include "cli/cli.h"
#include "train/config/samples.h"

static const char *find_text(const char *name, Error *error) {
    char names[256] = "";
    for (const Embedded *sample = sample_environments; sample->path; sample++) {
        if (strcasecmp(sample_name(sample).text, name) == 0) return sample->text;
        size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", used ? ", " : "",
                 sample_name(sample).text);
    }
    error_set(error, ERROR_INPUT, "--from must be one of %s, not '%.100s'", names, name);
    return NULL;
}

static bool write_environment(const char *path, const char *from, Error *error) {
    const char *text = find_text(from ? from : "chase", error);
    if (!text) return false;
    if (!path_ends_with(path, ".c"))
        return FAIL_INPUT(error, "the file's name must end in .c, as in %.200s.c", path);
    if (file_exists(path)) return FAIL_INPUT(error, "%s exists already; choose another name", path);
    Path folder = path_folder(path);
    return (!folder.text[0] || folder_create(folder.text, error)) &&
           file_replace(path, text, strlen(text), false, error);
}

static int run_command(const Arguments *a, Error *error) {
    const char *path = a->operands[0];
    if (!write_environment(path, flag_text(a, "--from"), error)) return (int)error->kind;
    if (flag_text(a, "--json")) print_json(json_pack("{s:o}", "file", text_json_string(path)));
    else printf("wrote %s; give it to `hotloop check-env`, and then to `hotloop train`\n", path);
    return 0;
}

const Command new_env_command = {
    "new-env",
    "FILE.c",
    "Write an environment that works, to be edited into your own",
    {{"--from", "NAME",
      "The sample to copy: chase (the default), breakout, quadrotor, recall or the game gomoku"}},
    1,
    1,
    false,
    false,
    run_command};
