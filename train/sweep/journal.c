#include "train/sweep/journal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#include "base/text.h"

// Ends what a crash left of a line, so that the next does not run into it.
#define CUT_SHORT " (cut short)\n"

bool journal_open(Journal *j, const char *path, Error *error) {
    j->path = path_join("", path);
    return (j->file = fopen(path, "a+e")) ||
           FAIL_INPUT(error, "cannot open %s: %s", path, strerror(errno));
}

void journal_close(Journal *j) {
    if (j->file) fclose(j->file);
    j->file = NULL;
}

// The lock also makes a network file system show what other machines wrote.
bool journal_append(Journal *j, json_t *entry, Error *error) {
    flock(fileno(j->file), LOCK_EX);
    bool cut = fseek(j->file, -1, SEEK_END) == 0 && fgetc(j->file) != '\n';
    bool ok = fseek(j->file, 0, SEEK_END) == 0 && (!cut || fputs(CUT_SHORT, j->file) >= 0) &&
              json_dumpf(entry, j->file, 0) == 0 && fputc('\n', j->file) != EOF &&
              fflush(j->file) == 0;
    int cause = errno;
    flock(fileno(j->file), LOCK_UN);
    json_decref(entry);
    return ok || file_fail_writing(j->path.text, cause, error);
}

static bool was_cut(const char *line, size_t length) {
    size_t mark = strlen(CUT_SHORT);
    return length >= mark && memcmp(line + length - mark, CUT_SHORT, mark) == 0;
}

bool journal_read(Journal *j, bool (*take)(void *, const json_t *, Error *), void *context,
                  Error *error) {
    char *line = NULL;
    size_t capacity = 0;
    flock(fileno(j->file), LOCK_SH);
    bool ok = fseek(j->file, j->position, SEEK_SET) == 0 ||
              FAIL_INPUT(error, "it cannot be read: %s", strerror(errno));
    for (ssize_t length; ok && (length = getline(&line, &capacity, j->file)) > 0;) {
        size_t skip = strncmp(line, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
        bool cut = was_cut(line, (size_t)length); // perhaps only of its line feed
        json_t *entry =
            json_loadb(line + skip, (size_t)length - skip, cut ? JSON_DISABLE_EOF_CHECK : 0, NULL);
        bool ended = line[length - 1] == '\n';
        if (ended) j->position += length, j->lines++;
        if (entry) ok = take(context, entry, error);
        else if (ended && !cut && strspn(line, " \t\r\n") < (size_t)length)
            ok = FAIL_INPUT(error, "it is not JSON; mend or remove the line");
        json_decref(entry);
    }
    flock(fileno(j->file), LOCK_UN);
    free(line);
    return ok || FAIL_WITHIN(error, "%s, line %lld", j->path.text, (long long)j->lines);
}
