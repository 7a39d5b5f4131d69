#include "base/npy.h"

#include "base/config.h"
#include "tests/base/support.h"

TEST(the_header_is_a_python_dict_before_aligned_data) {
    static const struct {
        Tensor tensor;
        size_t bytes;
        const char *type, *shape;
    } cases[] = {
        {{"", TENSOR_U8, 4, {2, 3, 5, 3}, NULL}, 90, "|u1", "[2, 3, 5, 3]"},
        {{"", TENSOR_F32, 2, {7, 4}, NULL}, 112, "<f4", "[7, 4]"},
        {{"", TENSOR_I32, 1, {5}, NULL}, 20, "<i4", "[5]"},
        {{"", TENSOR_F64, 0, {0}, NULL}, 8, "<f8", "[]"},
        {{"", TENSOR_I64, 4, {0, INT64_MAX, INT64_MAX, INT64_MAX}, NULL},
         0,
         "<i8",
         "[0, 9223372036854775807, 9223372036854775807, 9223372036854775807]"},
    };
    const char *path = place(t, "frames.npy");
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Tensor tensor = cases[i].tensor;
        tensor.data = test_random(t, 28, 1, i);
        CHECK_OK(npy_write(path, &tensor, false, &t->error));
        Contents file = get_file(t, path);
        size_t start = 10 + (uint8_t)file.data[8] + 256 * (uint8_t)file.data[9];
        CHECK(memcmp(file.data, "\x93NUMPY\1\0", 8) == 0);
        CHECK(start % 64 == 0 && file.data[start - 1] == '\n');
        CHECK(file.size == start + cases[i].bytes);
        CHECK(memcmp(file.data + start, tensor.data, cases[i].bytes) == 0);

        char expected[256];
        snprintf(expected, sizeof expected, "{'descr': '%s', 'fortran_order': false, 'shape': %s}",
                 cases[i].type, cases[i].shape);
        file.data[start] = '\0';
        CHECK_OK(is_json(t, config_parse_python(file.data + 10, &t->error), expected));
    }
}

static bool save(Test *t, const char *path) {
    return npy_write(path, &(Tensor){"", TENSOR_U8, 1, {9000}, test_allocate(t, 9000)}, false,
                     &t->error);
}

TEST(a_full_disk_leaves_no_file) {
    CHECK(fails_past(t, 5000, false, place(t, "frames.npy"), save));
    CHECK(count_files(t) == 0);
}
