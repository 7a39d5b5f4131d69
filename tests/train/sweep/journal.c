#include "train/sweep/journal.h"

#include <unistd.h>

#include "tests/support/harness.h"

enum { ENTRIES = 5 };

static bool add_bit(void *bits, const json_t *entry, Error *error) {
    (void)error;
    *(int *)bits |= 1 << json_integer_value(json_object_get(entry, "bit"));
    return true;
}

static bool append_bit(Journal *journal, int bit, Error *error) {
    return journal_append(journal, json_pack("{s:i, s:s}", "bit", bit, "text", "a\n}"), error);
}

static void close_journal(void *journal) { journal_close(journal); }

static Journal *open_journal(Test *t, const char *name) {
    Journal *journal = test_allocate(t, sizeof *journal);
    test_defer(t, close_journal, journal);
    return journal_open(journal, path_join(t->folder.text, name).text, &t->error) ? journal : NULL;
}

TEST(a_cut_at_any_byte_loses_only_its_own_line) {
    for (long cut = 0, size = 1; cut <= size; cut++) {
        Journal *journal = open_journal(t, "journal");
        CHECK_OK(journal);
        for (int i = 0; i < ENTRIES; i++) CHECK_OK(append_bit(journal, i, &t->error));
        size = ftell(journal->file);
        Path path = journal->path;
        journal_close(journal);
        CHECK(truncate(path.text, cut) == 0);

        // A line is whole without its line feed.
        int before = 0, after = 0, whole = (1 << (cut + 1) / (size / ENTRIES)) - 1;
        Journal *writer = open_journal(t, "journal"), *reader = open_journal(t, "journal");
        CHECK_OK(writer && reader && journal_read(writer, add_bit, &before, &t->error) &&
                 append_bit(writer, ENTRIES, &t->error) &&
                 journal_read(reader, add_bit, &after, &t->error));
        CHECK_THAT(before == whole && after == (whole | 1 << ENTRIES), "cut at %ld: %x, then %x",
                   cut, before, after);
        journal_close(writer);
        journal_close(reader);
        CHECK(unlink(path.text) == 0);
    }
}

TEST(a_reader_gets_only_what_is_new) {
    Journal *a = open_journal(t, "journal"), *b = open_journal(t, "journal");
    CHECK_OK(a && b);
    for (int round = 0; round < 4; round++) {
        int bits = 0;
        CHECK_OK(append_bit(a, 2 * round, &t->error) && append_bit(b, 2 * round + 1, &t->error) &&
                 journal_read(a, add_bit, &bits, &t->error));
        CHECK(bits == 3 << 2 * round);
    }
}
