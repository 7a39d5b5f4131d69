// What the suites of base/ share.
#ifndef TESTS_BASE_SUPPORT_H
#define TESTS_BASE_SUPPORT_H

#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/common.h"
#include "base/text.h"
#include "hotloop/random.h"
#include "tests/support/harness.h"

#define CHECK_TEXT(actual, expected)                                                               \
    CHECK_THAT(strcmp(actual, expected) == 0, "%s is '%s', not '%s'", #actual, actual, expected)

// Frees the tree, and tells whether it was what `expected` spells in JSON with ' for ".
// To this, 1 and 1.0 differ.
static inline bool is_json(Test *t, json_t *tree, const char *expected) {
    char *text = test_allocate(t, strlen(expected) + 1);
    for (size_t i = 0; expected[i]; i++) text[i] = expected[i] == '\'' ? '"' : expected[i];
    json_t *wanted = json_loads(text, JSON_DECODE_ANY, NULL);
    bool same = json_equal(tree, wanted);
    if (tree && !same) error_set(&t->error, ERROR_RUNTIME, "got %s", text_value(tree).text);
    json_decref(tree);
    json_decref(wanted);
    return same;
}

// `start`, `count` times `opening`, `middle`, and `count` times `closing`.
static inline char *nested(Test *t, const char *start, const char *opening, int count,
                           const char *middle, const char *closing) {
    size_t size = strlen(start) + count * (strlen(opening) + strlen(closing)) + strlen(middle);
    char *text = test_allocate(t, size + 1), *end = stpcpy(text, start);
    for (int i = 0; i < count; i++) end = stpcpy(end, opening);
    end = stpcpy(end, middle);
    for (int i = 0; i < count; i++) end = stpcpy(end, closing);
    return text;
}

// The path of a file in the test's folder.
static inline const char *place(Test *t, const char *name) {
    Path path = path_join(t->folder.text, name);
    return memcpy(test_allocate(t, sizeof path), path.text, strlen(path.text));
}

// These two use stdio alone, so that base/file.c is not checked against itself.
static inline const char *put_file(Test *t, const char *name, const void *data, size_t size) {
    const char *path = place(t, name);
    FILE *file = fopen(path, "wb");
    bool written = file && fwrite(data, 1, size, file) == size;
    if (!file || fclose(file) != 0 || !written) test_fail(t, __FILE__, __LINE__, "%s", path);
    return path;
}

typedef struct {
    char *data; // followed by a zero byte
    size_t size;
} Contents;

static inline Contents get_file(Test *t, const char *path) {
    enum { LARGEST = 1 << 20 };
    Contents contents = {test_allocate(t, LARGEST + 1), 0};
    FILE *file = fopen(path, "rb");
    if (file) contents.size = fread(contents.data, 1, LARGEST, file);
    if (!file || fclose(file) != 0) test_fail(t, __FILE__, __LINE__, "cannot read %s", path);
    return contents;
}

static inline int count_files(Test *t) {
    DIR *folder = opendir(t->folder.text);
    if (!folder) return -1;
    int count = -2; // . and ..
    while (readdir(folder)) count++;
    closedir(folder);
    return count;
}

// Runs `save` in a child process whose files cannot grow past `limit` bytes, as on a full disk.
// True if the save then reports that as a runtime error which names `path`, or, with `dies`, if
// the system kills the child in the middle of its write.
static inline bool fails_past(Test *t, rlim_t limit, bool dies, const char *path,
                              bool (*save)(Test *t, const char *path)) {
    pid_t child = fork();
    if (child == 0) {
        signal(SIGXFSZ, dies ? SIG_DFL : SIG_IGN);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit, limit});
        _exit(save(t, path) || t->error.kind != ERROR_RUNTIME || !strstr(t->error.message, path));
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) != child) return false;
    return dies ? WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ : status == 0;
}

#endif
