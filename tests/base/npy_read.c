#include <stdio.h>
#include <stdlib.h>

#include "base/npy.h"
#include "tests/support/harness.h"

// A file as NumPy's format describes it, with the header's own words.
static bool read_made(Test *t, int version, const char *descr, const char *order, const char *shape,
                      const void *data, size_t size, HlTable *table) {
    char header[200];
    uint32_t length = (uint32_t)snprintf(header, sizeof header,
                                         "{'descr': %s, 'fortran_order': %s, 'shape': %s, }   \n",
                                         descr, order, shape);
    Path path = path_join(t->folder.text, "table.npy");
    FILE *file = fopen(path.text, "wb");
    if (!file) return false;
    fprintf(file, "\x93NUMPY%c%c", version, 0);
    fwrite(&length, version == 1 ? 2 : 4, 1, file);
    fputs(header, file);
    fwrite(data, 1, size, file);
    fclose(file);
    bool ok = npy_read(path.text, table, &t->error);
    if (ok) test_defer(t, free, (void *)table->values);
    return ok;
}

TEST(every_plain_type_becomes_floats) {
    const struct {
        const char *descr, *bytes;
        size_t size;
        float first, second;
    } cases[] = {{"'|b1'", "\1\0", 2, 1, 0},
                 {"'|i1'", "\xfe\x7f", 2, -2, 127},
                 {"'|u1'", "\xfe\x7f", 2, 254, 127},
                 {"'<i2'", "\xfe\xff\1\1", 4, -2, 257},
                 {"'>u2'", "\xfe\xff\0\1", 4, 65279, 1},
                 {"'>i4'", "\xff\xff\xff\xfd\0\1\0\0", 8, -3, 65536},
                 {"'<i8'", "\xff\xff\xff\xff\xff\xff\xff\xff\0\0\0\0\1\0\0\0", 16, -1, 0x1p32f},
                 {"'<f2'", "\0\xc1\1\0", 4, -2.5f, 0x1p-24f},
                 {"'>f4'", "\x3f\xc0\0\0\xc0\0\0\0", 8, 1.5f, -2},
                 {"'<f8'", "\0\0\0\0\0\0\xf8\x3f\0\0\0\0\0\0\xd0\xbf", 16, 1.5f, -0.25f}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        HlTable table;
        CHECK_OK(read_made(t, 1 + i % 3, cases[i].descr, "False", "(2,)", cases[i].bytes,
                           cases[i].size, &table));
        CHECK(table.count == 2 && table.columns == 1);
        CHECK_THAT(table.values[0] == cases[i].first && table.values[1] == cases[i].second, "%s",
                   cases[i].descr);
    }
}

TEST(fortrans_order_gives_the_same_rows) {
    uint8_t data[24];
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 3; j++)
            for (int k = 0; k < 4; k++) data[i + 2 * j + 6 * k] = (uint8_t)(12 * i + 4 * j + k);
    HlTable table;
    CHECK_OK(read_made(t, 1, "'|u1'", "True", "(2, 3, 4)", data, sizeof data, &table));
    CHECK(table.count == 24 && table.columns == 12);
    for (int i = 0; i < 24; i++) CHECK(table.values[i] == (float)i);
    CHECK_OK(read_made(t, 1, "'|u1'", "False", "()", "\7", 1, &table));
    CHECK(table.count == 1 && table.values[0] == 7);
}

TEST(whole_numbers_that_fp32_would_round_are_refused) {
    const int32_t ids[] = {16777216, -16777217};
    const int64_t seconds[] = {7, 1600000000, 8, 1600000030};
    const uint64_t largest = UINT64_MAX;
    const double milliseconds = 1600000030000;
    HlTable table;
    CHECK_REFUSED(read_made(t, 1, "'<i4'", "False", "(2,)", ids, 8, &table),
                  "row 1, column 0 is -16777217, which a table's fp32 would round to -16777216");
    CHECK_REFUSED(read_made(t, 1, "'<i8'", "False", "(2, 2)", seconds, 32, &table),
                  "row 1, column 1 is 1600000030");
    CHECK_REFUSED(read_made(t, 1, "'<u8'", "False", "(1,)", &largest, 8, &table),
                  "18446744073709551615");
    CHECK_REFUSED(read_made(t, 1, "'<f8'", "False", "(1,)", &milliseconds, 8, &table),
                  "astype('float32')");
}

TEST(other_numbers_are_rounded_and_fp32_is_kept) {
    const double wide[] = {0.1, 20000000.5, 1e30, 0x1p40, 16777218};
    const float narrow = 1600000128.0f;
    HlTable table;
    CHECK_OK(read_made(t, 1, "'<f8'", "False", "(5,)", wide, sizeof wide, &table));
    for (int i = 0; i < COUNT_OF(wide); i++) CHECK(table.values[i] == (float)wide[i]);
    CHECK_OK(read_made(t, 1, "'<f4'", "False", "(1,)", &narrow, 4, &table));
    CHECK(table.values[0] == narrow);
}

TEST(a_short_file_is_refused_by_its_size_before_memory_is_taken) {
    HlTable table;
    CHECK_REFUSED(read_made(t, 1, "'<f8'", "False", "(268435456,)", "abc", 3, &table),
                  "it has 3 of its array's 2147483648 bytes");
}

TEST(what_cannot_be_a_table_is_refused) {
    const double numbers[] = {1, 2, 1e300, 4};
    HlTable table;
    CHECK_REFUSED(read_made(t, 1, "'<f8'", "False", "(2, 2)", numbers, 32, &table),
                  "row 1, column 0 is NaN");
    CHECK_REFUSED(read_made(t, 1, "'<f8'", "False", "(2,)", numbers, 15, &table), "cut short");
    CHECK_REFUSED(read_made(t, 1, "'<f8'", "False", "(1,)", numbers, 16, &table), "more follows");
    CHECK_REFUSED(read_made(t, 1, "'|O'", "False", "(1,)", numbers, 8, &table),
                  "not plain numbers");
    CHECK_REFUSED(read_made(t, 1, "[('a', '<f8')]", "False", "(1,)", numbers, 8, &table),
                  "records");
    CHECK_REFUSED(read_made(t, 1, "'<f8'", "False", "(-1,)", numbers, 8, &table), "damaged");
    CHECK_REFUSED(read_made(t, 1, "'<f8'", "False", "(100000, 100000)", numbers, 8, &table),
                  "the limit");
    Path path = path_join(t->folder.text, "other.npy");
    CHECK_OK(file_replace(path.text, "PK\3\4 a zip file", 15, false, &t->error));
    CHECK_REFUSED(npy_read(path.text, &table, &t->error), "an archive of arrays");
}
