// A file is the header's length (8 bytes, little-endian), the header in JSON, and the data.
#include "base/safetensors.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/common.h"
#include "base/file.h"
#include "base/text.h"

#define METADATA "__metadata__"
// Our headers start with this and the checksum's digits. It covers all that follows them.
#define OPENING "{\"" METADATA "\":{\"checksum\":\""

enum {
    LENGTH_BYTES = 8,
    DIGITS_AT = sizeof OPENING - 1,
    DIGITS = 8,
    COVERED_FROM = DIGITS_AT + DIGITS,
    LARGEST_HEADER = 16 << 20
};

static const struct {
    const char *name;
    int size;
} types[] = {[TENSOR_U8] = {"U8", 1},
             [TENSOR_I32] = {"I32", 4},
             [TENSOR_I64] = {"I64", 8},
             [TENSOR_F32] = {"F32", 4},
             [TENSOR_F64] = {"F64", 8}};

struct Safetensors {
    Path path;
    char *bytes; // the mapped file
    size_t size;
    const char *data;
    json_t *header;
};

int64_t tensor_type_size(TensorType type) { return types[type].size; }

int64_t tensor_bytes(const Tensor *tensor) {
    int64_t bytes = tensor_type_size(tensor->type);
    for (int axis = 0; axis < tensor->rank; axis++) bytes *= tensor->shape[axis];
    return bytes;
}

static json_t *shape_of(const Tensor *tensor) {
    json_t *shape = json_array();
    for (int axis = 0; axis < tensor->rank; axis++)
        json_array_append_new(shape, json_integer(tensor->shape[axis]));
    return shape;
}

static ShortText digits_of(unsigned long checksum) {
    ShortText digits;
    snprintf(digits.text, sizeof digits.text, "%0*lx", DIGITS, checksum);
    return digits;
}

static bool holds_only_strings(const json_t *metadata) {
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)metadata, key, value) {
        if (!json_is_string(value)) return false;
    }
    return !metadata || json_is_object(metadata);
}

// The checksum first, then the caller's keys in sorted order.
static json_t *arrange_metadata(const json_t *metadata) {
    json_t *arranged = json_pack("{ss}", "checksum", digits_of(0).text);
    char *text = metadata ? json_dumps(metadata, JSON_SORT_KEYS) : NULL;
    json_t *sorted = text ? json_loads(text, 0, NULL) : NULL;
    json_object_update_missing(arranged, sorted);
    json_decref(sorted);
    free(text);
    return arranged;
}

// Wider types come first, which aligns every tensor without padding.
static void order_by_width(const Tensor *tensors, int count, const Tensor **order) {
    for (int width = 8; width >= 1; width /= 2)
        for (int i = 0; i < count; i++)
            if (tensor_type_size(tensors[i].type) == width) *order++ = &tensors[i];
}

static char *header_text(const Tensor *const *order, const json_t *metadata, Error *error) {
    json_t *header = json_pack("{so}", METADATA, arrange_metadata(metadata));
    bool ok = holds_only_strings(metadata) || FAIL_RUNTIME(error, "metadata must be strings");
    for (json_int_t begin = 0; ok && *order; order++) {
        const Tensor *tensor = *order;
        json_int_t end = begin + tensor_bytes(tensor);
        if (json_object_get(header, tensor->name) ||
            json_object_set_new(header, tensor->name,
                                json_pack("{ss so s[II]}", "dtype", types[tensor->type].name,
                                          "shape", shape_of(tensor), "data_offsets", begin, end)))
            ok = FAIL_RUNTIME(error, "the tensor name '%s' is taken or invalid", tensor->name);
        begin = end;
    }
    char *text = ok ? json_dumps(header, JSON_COMPACT) : NULL;
    if (ok && !text) error_set(error, ERROR_RUNTIME, "out of memory");
    json_decref(header);
    return text;
}

static bool write_file(const char *path, char *header, const Tensor *const *order, Error *error) {
    static const char spaces[] = "       ";
    size_t size = strlen(header);
    uint64_t padded = ROUND_UP(size, 8);
    if (padded > LARGEST_HEADER)
        return FAIL_RUNTIME(error, "cannot write %s: its header is too large", path);
    unsigned long checksum = crc32_z(0, (const Bytef *)header + COVERED_FROM, size - COVERED_FROM);
    checksum = crc32_z(checksum, (const Bytef *)spaces, padded - size);
    for (const Tensor *const *at = order; *at; at++)
        if (tensor_bytes(*at) > 0) checksum = crc32_z(checksum, (*at)->data, tensor_bytes(*at));
    memcpy(header + DIGITS_AT, digits_of(checksum).text, DIGITS);

    Replacement file;
    if (!replacement_open(&file, path, error)) return false;
    replacement_write(&file, &padded, LENGTH_BYTES);
    replacement_write(&file, header, size);
    replacement_write(&file, spaces, padded - size);
    for (; *order; order++) replacement_write(&file, (*order)->data, tensor_bytes(*order));
    return replacement_finish(&file, true, error);
}

bool safetensors_write(const char *path, const Tensor *tensors, int count, const json_t *metadata,
                       Error *error) {
    const Tensor **order = calloc((size_t)count + 1, sizeof(const Tensor *)); // ends with NULL
    if (!order) return FAIL_RUNTIME(error, "cannot write %s: out of memory", path);
    order_by_width(tensors, count, order);
    char *header = header_text(order, metadata, error);
    bool ok = header ? write_file(path, header, order, error)
                     : FAIL_WITHIN(error, "cannot write %s", path);
    free(header);
    free(order);
    return ok;
}

typedef struct {
    json_int_t begin, end;
} Span;

static int compare_spans(const void *first, const void *second) {
    const Span *a = first, *b = second;
    if (a->begin != b->begin) return a->begin < b->begin ? -1 : 1;
    return (a->end > b->end) - (a->end < b->end);
}

// False if the entry is malformed. Other programs' types are let through; they cannot be read.
static bool span_of(json_t *entry, Span *span) {
    const char *type;
    json_t *shape, *extent;
    if (json_unpack(entry, "{ss so s[II!]}", "dtype", &type, "shape", &shape, "data_offsets",
                    &span->begin, &span->end) != 0 ||
        !json_is_array(shape) || span->begin < 0 || span->end < span->begin)
        return false;
    json_int_t bytes = 0;
    for (int i = 0; i < COUNT_OF(types); i++)
        if (strcmp(type, types[i].name) == 0) bytes = types[i].size;
    bool foreign = bytes == 0;
    size_t axis;
    json_array_foreach (shape, axis, extent) {
        if (!json_is_integer(extent) || json_integer_value(extent) < 0 ||
            __builtin_mul_overflow(bytes, json_integer_value(extent), &bytes))
            return false;
    }
    return foreign || bytes == span->end - span->begin;
}

// The tensors must cover the data exactly, without gaps or overlaps.
static bool check_layout(json_t *header, size_t data_size, Error *error) {
    Span *spans = calloc(json_object_size(header) + 1, sizeof *spans);
    if (!spans) return FAIL_RUNTIME(error, "out of memory");
    size_t count = 0;
    bool ok = true;
    const char *name;
    json_t *entry;
    json_object_foreach (header, name, entry) {
        if (strcmp(name, METADATA) == 0 ? !json_is_null(entry) && !holds_only_strings(entry)
                                        : !span_of(entry, &spans[count++]))
            ok = FAIL_INPUT(error, "its header's entry '%.100s' is malformed", name);
    }
    qsort(spans, count, sizeof *spans, compare_spans);
    json_int_t end = 0;
    for (size_t i = 0; ok && i < count; end = spans[i++].end)
        if (spans[i].begin != end) ok = FAIL_INPUT(error, "its tensors overlap or leave gaps");
    free(spans);
    if (!ok || (size_t)end == data_size) return ok;
    return FAIL_INPUT(error, "it has %zu bytes of data, but its header describes %lld", data_size,
                      end);
}

static bool check_contents(Safetensors *file, Error *error) {
    uint64_t length = 0;
    if (file->size >= LENGTH_BYTES) memcpy(&length, file->bytes, LENGTH_BYTES);
    if (length == 0 || length > LARGEST_HEADER || length > file->size - LENGTH_BYTES)
        return FAIL_INPUT(error, "it has no whole header");
    const char *text = file->bytes + LENGTH_BYTES;
    size_t rest = file->size - LENGTH_BYTES;
    file->data = text + length;
    file->header = json_loadb(text, length, JSON_REJECT_DUPLICATES, NULL);
    if (!json_is_object(file->header)) return FAIL_INPUT(error, "its header is no JSON object");
    if (!check_layout(file->header, rest - length, error)) return false;
    if (!safetensors_metadata(file, "checksum")) return true;
    if (length >= COVERED_FROM && memcmp(text, OPENING, DIGITS_AT) == 0) {
        unsigned long sum = crc32_z(0, (const Bytef *)text + COVERED_FROM, rest - COVERED_FROM);
        if (memcmp(text + DIGITS_AT, digits_of(sum).text, DIGITS) == 0) return true;
    }
    return FAIL_INPUT(error, "its checksum does not match (a file edited on purpose must be saved "
                             "without the metadata key 'checksum')");
}

static bool map_file(Safetensors *file, const char *path, Error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); // a pipe must not block
    struct stat status;
    const char *cause = NULL;
    if (descriptor < 0 || fstat(descriptor, &status) != 0) {
        cause = strerror(errno);
    } else if (!S_ISREG(status.st_mode)) {
        cause = S_ISDIR(status.st_mode) ? "it is a folder, not a file" : "it is no regular file";
    } else if (status.st_size > 0) {
        void *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        if (bytes == MAP_FAILED) cause = strerror(errno);
        else file->bytes = bytes, file->size = status.st_size;
    }
    if (descriptor >= 0) close(descriptor);
    return !cause || FAIL_INPUT(error, "cannot read %s: %s", path, cause);
}

Safetensors *safetensors_open(const char *path, Error *error) {
    Safetensors *file = calloc(1, sizeof *file);
    if (!file) {
        error_set(error, ERROR_RUNTIME, "cannot read %s: out of memory", path);
        return NULL;
    }
    file->path = path_join("", path);
    if (map_file(file, path, error) &&
        (check_contents(file, error) ||
         FAIL_WITHIN(error, "%s is damaged, cut short or not a safetensors file", path)))
        return file;
    safetensors_close(file);
    return NULL;
}

void safetensors_close(Safetensors *file) {
    if (!file) return;
    if (file->bytes) munmap(file->bytes, file->size);
    json_decref(file->header);
    free(file);
}

const char *safetensors_metadata(const Safetensors *file, const char *key) {
    return json_string_value(json_object_get(json_object_get(file->header, METADATA), key));
}

bool safetensors_has(const Safetensors *file, const char *name) {
    return strcmp(name, METADATA) != 0 && json_object_get(file->header, name);
}

const char *safetensors_other(const Safetensors *file, const Tensor *tensors, int count) {
    const char *name;
    json_t *entry;
    json_object_foreach (file->header, name, entry) {
        int i = 0;
        while (i < count && strcmp(tensors[i].name, name) != 0) i++;
        if (i == count && safetensors_has(file, name)) return name;
    }
    return NULL;
}

bool safetensors_read(const Safetensors *file, const Tensor *wanted, Error *error) {
    json_t *entry = json_object_get(file->header, wanted->name), *wanted_shape = shape_of(wanted);
    const json_t *shape = json_object_get(entry, "shape");
    const char *type = json_string_value(json_object_get(entry, "dtype"));
    const char *wanted_type = types[wanted->type].name;
    Span span;
    bool ok = true;
    if (!span_of(entry, &span))
        ok = FAIL_INPUT(error, "%s has no tensor '%s'; %s %s is needed", file->path.text,
                        wanted->name, wanted_type, text_value(wanted_shape).text);
    else if (strcmp(type, wanted_type) != 0 || !json_equal(shape, wanted_shape))
        ok = FAIL_INPUT(error, "%s: the tensor '%s' is %.20s %s, but %s %s is needed",
                        file->path.text, wanted->name, type, text_value(shape).text, wanted_type,
                        text_value(wanted_shape).text);
    else if (span.end > span.begin)
        memcpy(wanted->data, file->data + span.begin, span.end - span.begin);
    json_decref(wanted_shape);
    return ok;
}

const char *tensors_find_non_finite(const Tensor *tensors, int count) {
    for (const Tensor *tensor = tensors; tensor < tensors + count; tensor++) {
        int64_t numbers = tensor_bytes(tensor) / tensor_type_size(tensor->type);
        for (int64_t i = 0; i < numbers; i++)
            if (!isfinite(tensor->type == TENSOR_F32 ? ((float *)tensor->data)[i]
                                                     : ((double *)tensor->data)[i]))
                return tensor->name;
    }
    return NULL;
}
