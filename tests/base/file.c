#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "tests/base/support.h"

TEST(paths_join_with_one_slash) {
    CHECK_TEXT(path_join("a", "b").text, "a/b");
    CHECK_TEXT(path_join("a/", "b").text, "a/b");
    CHECK_TEXT(path_join("", "b").text, "b");
}

// Cut short, this path would name the file "x".
TEST(a_path_that_is_too_long_names_no_other_file) {
    int slashes = PATH_MAX - 2 - (int)strlen(t->folder.text);
    Path path = path_join(nested(t, t->folder.text, "/", slashes, "", ""), "xy");
    CHECK(!file_replace(path.text, "new", 3, false, &t->error));
    CHECK(strstr(t->error.message, "too long") && count_files(t) == 0);
}

TEST(a_folder_is_created_with_its_parents) {
    CHECK_OK(folder_create(place(t, "a//b/c/"), &t->error));
    CHECK_OK(folder_create(place(t, "a/b"), &t->error));
    CHECK(folder_exists(place(t, "a/b/c")) && !file_exists(place(t, "a/c")));
    const char *file = put_file(t, "a/file", "", 0);
    CHECK(file_exists(file) && !folder_exists(file));
    CHECK(!folder_create(place(t, "a/file/d"), &t->error));
    CHECK(strstr(t->error.message, "a/file: a file has that name"));
}

static bool reads_back(Test *t, const char *path, size_t limit, const void *data, size_t size) {
    size_t got = SIZE_MAX;
    char *text = file_read(path, limit, &got, &t->error);
    bool same = text && got == size && memcmp(text, data, size) == 0 && text[size] == '\0';
    free(text);
    return same;
}

TEST(a_file_is_read_whole_up_to_its_limit) {
    static const size_t sizes[] = {0, 1, 65535, 65536, 65537, 300000};
    const float *data = test_random(t, 75000, 1, 1);
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        const char *path = put_file(t, "data", data, sizes[i]);
        CHECK_OK(reads_back(t, path, sizes[i], data, sizes[i]));
        CHECK_OK(reads_back(t, path, SIZE_MAX, data, sizes[i]));
        if (i > 0) CHECK_REFUSED(reads_back(t, path, sizes[i] - 1, data, sizes[i]), "data is larg");
    }
}

TEST(pipes_are_written_and_read_in_place) {
    int ends[2];
    char reading[32], writing[32];
    CHECK(pipe(ends) == 0);
    snprintf(reading, sizeof reading, "/dev/fd/%d", ends[0]);
    snprintf(writing, sizeof writing, "/dev/fd/%d", ends[1]);
    CHECK_OK(file_replace(writing, "through", 7, true, &t->error));
    close(ends[1]);
    CHECK_OK(reads_back(t, reading, 7, "through", 7));
    close(ends[0]);
}

TEST(a_replacement_appears_only_when_finished) {
    const char *path = put_file(t, "file", "old and longer", 14);
    for (int finishes = 0; finishes < 2; finishes++) {
        Replacement file;
        CHECK_OK(replacement_open(&file, path, &t->error));
        replacement_write(&file, "ne", 2);
        replacement_write(&file, "w", 1);
        fflush(file.stream);
        CHECK_TEXT(get_file(t, path).data, "old and longer");
        if (finishes) CHECK_OK(replacement_finish(&file, true, &t->error));
        replacement_abandon(&file);
        CHECK_TEXT(get_file(t, path).data, finishes ? "new" : "old and longer");
        CHECK(count_files(t) == 1);
    }
}

static bool save_much(Test *t, const char *path) {
    return file_replace(path, test_allocate(t, 100000), 100000, true, &t->error);
}

// So little waits in stdio's buffer, and fails only at the end.
static bool save_little(Test *t, const char *path) {
    return file_replace(path, "twelve bytes", 12, false, &t->error);
}

TEST(a_full_disk_leaves_the_old_file_and_nothing_else) {
    const char *path = put_file(t, "file", "old", 3);
    CHECK(fails_past(t, 50000, false, path, save_much));
    CHECK(fails_past(t, 6, false, path, save_little));
    CHECK_TEXT(get_file(t, path).data, "old");
    CHECK(count_files(t) == 1);
}

TEST(a_killed_save_leaves_the_old_file_and_the_next_tidies_up) {
    const char *path = put_file(t, "file", "old", 3);
    CHECK(fails_past(t, 50000, true, path, save_much));
    CHECK_TEXT(get_file(t, path).data, "old");
    CHECK_OK(save_little(t, path));
    CHECK(get_file(t, path).size == 12 && count_files(t) == 1);
}

TEST(a_replaced_file_keeps_its_permissions) {
    const char *path = put_file(t, "file", "old", 3);
    struct stat status;
    CHECK(chmod(path, 0400) == 0);
    CHECK_OK(save_little(t, path));
    CHECK(stat(path, &status) == 0 && (status.st_mode & 0777) == 0400 && status.st_size == 12);
}

TEST(a_link_is_followed_and_stays_a_link) {
    const char *target = put_file(t, "target", "old", 3), *link = place(t, "link");
    struct stat status;
    CHECK(symlink("target", link) == 0);
    CHECK_OK(file_replace(link, "new", 3, true, &t->error));
    CHECK_TEXT(get_file(t, target).data, "new");
    CHECK(lstat(link, &status) == 0 && S_ISLNK(status.st_mode));
}

TEST(what_cannot_be_written_is_named) {
    const char *paths[] = {place(t, "absent/file"), t->folder.text, ""};
    for (int i = 0; i < COUNT_OF(paths); i++) {
        t->error = (Error){0};
        CHECK(!save_little(t, paths[i]));
        CHECK(t->error.kind == ERROR_RUNTIME && strstr(t->error.message, paths[i]));
    }
    CHECK(count_files(t) == 0);
}

TEST(json_is_saved_as_a_user_would_type_it) {
    const char *path = place(t, "config.json");
    json_t *tree = json_pack("{sf sI}", "z", 0.1, "a", (json_int_t)10000000000);
    bool saved = file_replace_json(path, tree, false, &t->error);
    json_decref(tree);
    CHECK_OK(saved);
    CHECK_TEXT(get_file(t, path).data, "{\n  \"z\": 0.1,\n  \"a\": 10000000000\n}\n");
}

static bool can_lock(Test *t, const char *folder) {
    int lock = folder_lock(folder, &t->error);
    return lock >= 0 && close(lock) == 0;
}

TEST(a_lock_lasts_until_it_is_closed) {
    int lock = folder_lock(t->folder.text, &t->error);
    CHECK_OK(lock >= 0);
    CHECK_REFUSED(can_lock(t, place(t, ".")), "is in use by another run");
    close(lock);
    CHECK_OK(can_lock(t, t->folder.text));
    CHECK(!can_lock(t, place(t, "absent")) && t->error.kind == ERROR_RUNTIME);
}

TEST(a_lock_dies_with_its_process) {
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) _exit(folder_lock(t->folder.text, &t->error) < 0 || raise(SIGSTOP));
    int status;
    CHECK(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
    bool taken_twice = can_lock(t, t->folder.text);
    kill(child, SIGKILL);
    CHECK(waitpid(child, &status, 0) == child);
    CHECK_REFUSED(taken_twice, "is in use by another run");
    CHECK_OK(can_lock(t, t->folder.text));
}
