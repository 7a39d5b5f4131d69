#include "base/safetensors.h"

#include "tests/base/support.h"

static const uint8_t bytes[] = {1, 2, 255};
static const float weights[] = {0.5f, -1, 2, 3, 4, 1e-40f};
static const int32_t cells[] = {-7};
static const int64_t steps[] = {10000000000};
static const double mean[] = {0.1, -0.2};
static const Tensor tensors[] = {
    {"bytes", TENSOR_U8, 1, {3}, (void *)bytes},
    {"net.0.weight", TENSOR_F32, 2, {2, 3}, (void *)weights},
    {"empty", TENSOR_F32, 2, {0, 5}, NULL},
    {"steps", TENSOR_I64, 0, {0}, (void *)steps},
    {"cells", TENSOR_I32, 4, {1, 1, 1, 1}, (void *)cells},
    {"mean", TENSOR_F64, 1, {2}, (void *)mean},
};

static bool save_with(Test *t, const char *path, json_t *metadata) {
    bool ok = safetensors_write(path, tensors, COUNT_OF(tensors), metadata, &t->error);
    json_decref(metadata);
    return ok;
}

static bool save(Test *t, const char *path) {
    return save_with(t, path, json_pack("{ss ss}", "version", "1", "env", "caf\xc3\xa9 \"x\""));
}

// Whether the file holds this tensor, with these values.
static bool holds(Test *t, const char *path, Tensor expected) {
    Safetensors *file = safetensors_open(path, &t->error);
    Tensor wanted = expected;
    wanted.data = test_allocate(t, tensor_bytes(&wanted) + 1);
    bool ok = file && safetensors_read(file, &wanted, &t->error) &&
              (!expected.data || memcmp(wanted.data, expected.data, tensor_bytes(&wanted)) == 0);
    safetensors_close(file);
    return ok;
}

// A file as another program would write it, with `weights` for data.
static const char *put_foreign(Test *t, const char *header, size_t data_size) {
    uint64_t length = strlen(header);
    char *file = test_allocate(t, 8 + length + data_size);
    memcpy(file, &length, 8);
    for (size_t i = 0; i < length; i++) file[8 + i] = header[i] == '\'' ? '"' : header[i];
    memcpy(file + 8 + length, weights, data_size);
    return put_file(t, "other.safetensors", file, 8 + length + data_size);
}

TEST(tensors_and_metadata_come_back) {
    const char *path = place(t, "policy.safetensors");
    CHECK_OK(save(t, path));
    for (int i = 0; i < COUNT_OF(tensors); i++) CHECK_OK(holds(t, path, tensors[i]));
    Safetensors *file = safetensors_open(path, &t->error);
    CHECK_TEXT(safetensors_metadata(file, "env"), "caf\xc3\xa9 \"x\"");
    CHECK(!safetensors_metadata(file, "absent"));
    CHECK(safetensors_has(file, "empty"));
    CHECK(!safetensors_has(file, "absent") && !safetensors_has(file, "__metadata__"));
    safetensors_close(file);
}

// Readers that map the file need each tensor at a multiple of its element's size.
TEST(the_header_leads_to_aligned_data) {
    static const char *const types[] = {"U8", "F32", "F32", "I64", "I32", "F64"};
    static const json_int_t widths[] = {1, 4, 4, 8, 4, 8}, sizes[] = {3, 24, 0, 8, 4, 16};
    const char *path = place(t, "policy.safetensors"), *type;
    CHECK_OK(save(t, path));
    Contents file = get_file(t, path);
    uint64_t length;
    memcpy(&length, file.data, 8);
    CHECK(file.size == 8 + length + 55);
    json_t *header = json_loadb(file.data + 8, length, 0, NULL);
    for (int i = 0; i < COUNT_OF(tensors); i++) {
        json_int_t begin, end;
        CHECK(json_unpack(header, "{s{ss s[II]}}", tensors[i].name, "dtype", &type, "data_offsets",
                          &begin, &end) == 0);
        CHECK_TEXT(type, types[i]);
        CHECK(end - begin == sizes[i] && (8 + length + begin) % widths[i] == 0);
        CHECK(!sizes[i] || memcmp(file.data + 8 + length + begin, tensors[i].data, sizes[i]) == 0);
    }
    json_decref(header);
}

TEST(the_order_of_metadata_does_not_change_the_file) {
    CHECK_OK(save_with(t, place(t, "a"), json_pack("{ss ss}", "x", "1", "y", "2")));
    CHECK_OK(save_with(t, place(t, "b"), json_pack("{ss ss}", "y", "2", "x", "1")));
    Contents a = get_file(t, place(t, "a")), b = get_file(t, place(t, "b"));
    CHECK(a.size == b.size && memcmp(a.data, b.data, a.size) == 0);
}

static bool save_larger(Test *t, const char *path) {
    Tensor tensor = {"large", TENSOR_F32, 1, {50000}, test_random(t, 50000, 1, 1)};
    return safetensors_write(path, &tensor, 1, NULL, &t->error);
}

TEST(an_interrupted_save_leaves_the_last_checkpoint) {
    const char *path = place(t, "checkpoint.safetensors");
    CHECK_OK(save(t, path));
    for (int dies = 0; dies < 2; dies++) {
        CHECK(fails_past(t, 100000, dies, path, save_larger));
        for (int i = 0; i < COUNT_OF(tensors); i++) CHECK_OK(holds(t, path, tensors[i]));
    }
}

TEST(a_copy_of_any_other_length_is_refused_by_name) {
    CHECK_OK(save(t, place(t, "whole")));
    Contents file = get_file(t, place(t, "whole"));
    for (size_t size = 0; size <= file.size + 1; size++) {
        const char *path = put_file(t, "copy", file.data, size);
        if (size == file.size) CHECK_OK(holds(t, path, tensors[0]));
        else CHECK_REFUSED(holds(t, path, tensors[0]), "/copy is damaged, cut short");
    }
}

TEST(any_flipped_bit_is_noticed) {
    CHECK_OK(save(t, place(t, "whole")));
    Contents file = get_file(t, place(t, "whole"));
    for (size_t bit = 0; bit < 8 * file.size; bit++) {
        file.data[bit / 8] ^= 1 << bit % 8;
        const char *path = put_file(t, "copy", file.data, file.size);
        file.data[bit / 8] ^= 1 << bit % 8;
        Safetensors *opened = safetensors_open(path, &t->error);
        // With the word "checksum" corrupted, it passes for another program's file.
        bool vouched_for = opened && safetensors_metadata(opened, "checksum");
        safetensors_close(opened);
        bool in_the_word = bit / 8 >= 26 && bit / 8 < 34;
        CHECK_THAT(in_the_word ? !vouched_for : !opened, "bit %zu", bit);
    }
}

TEST(another_programs_file_is_read) {
    const char *path = put_foreign(t,
                                   "{'b': {'dtype': 'BF16', 'shape': [2], 'data_offsets': [8, 12]},"
                                   " 'a': {'data_offsets': [0, 8], 'dtype': 'F32', 'shape': [2]}} ",
                                   12);
    CHECK_OK(holds(t, path, (Tensor){"a", TENSOR_F32, 1, {2}, (void *)weights}));
    CHECK_REFUSED(holds(t, path, (Tensor){"b", TENSOR_F32, 1, {2}, NULL}), "'b' is BF16 [2]");
}

TEST(a_header_that_misdescribes_its_data_is_refused) {
    static const char *const cases[][2] = {
        {"[1]", "no JSON object"},
        {"{'a': 1}", "'a' is malformed"},
        {"{'__metadata__': {'n': 1}}", "'__metadata__' is malformed"},
        {"{'a': {'dtype': 'F32', 'shape': [3], 'data_offsets': [0, 8]}}", "malformed"},
        {"{'a': {'dtype': 'U8', 'shape': [-2, -4], 'data_offsets': [0, 8]}}", "malformed"},
        {"{'a': {'dtype': 'F32', 'shape': [4611686018427387906], 'data_offsets': [0, 8]}}",
         "malformed"},
        {"{'a': {'dtype': 'F32', 'shape': [4], 'data_offsets': [-8, 8]}}", "malformed"},
        {"{'a': {'dtype': 'F32', 'shape': [1], 'data_offsets': [4, 8]}}", "leave gaps"},
        {"{'a': {'dtype': 'F32', 'shape': [2], 'data_offsets': [0, 8]},"
         " 'b': {'dtype': 'F32', 'shape': [1], 'data_offsets': [4, 8]}}",
         "overlap"},
        {"{'a': {'dtype': 'F32', 'shape': [3], 'data_offsets': [0, 12]}}", "has 8 bytes of data"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        CHECK_REFUSED(safetensors_open(put_foreign(t, cases[i][0], 8), &t->error), cases[i][1]);
    CHECK_REFUSED(safetensors_open(place(t, "absent"), &t->error), "absent: No such file");
    CHECK_REFUSED(safetensors_open(t->folder.text, &t->error), "it is a folder");
}

TEST(a_tensor_of_another_name_type_or_shape_is_refused) {
    const char *path = place(t, "policy");
    CHECK_OK(save(t, path));
    CHECK_REFUSED(holds(t, path, (Tensor){"net.0.weight", TENSOR_F32, 2, {3, 2}, NULL}),
                  "policy: the tensor 'net.0.weight' is F32 [2, 3], but F32 [3, 2] is needed");
    CHECK_REFUSED(holds(t, path, (Tensor){"mean", TENSOR_I64, 1, {2}, NULL}),
                  "is F64 [2], but I64");
    CHECK_REFUSED(holds(t, path, (Tensor){"bias", TENSOR_F32, 1, {2}, NULL}),
                  "policy has no tensor 'bias'");
}

TEST(what_no_reader_could_open_is_not_written) {
    const Tensor twins[] = {tensors[0], tensors[0]};
    CHECK(!safetensors_write(place(t, "a"), twins, 2, NULL, &t->error));
    CHECK(strstr(t->error.message, "'bytes' is taken"));
    CHECK(!save_with(t, place(t, "b"), json_pack("{si}", "version", 1)));
    CHECK(strstr(t->error.message, "metadata must be strings") && count_files(t) == 0);
}
