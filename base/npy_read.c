#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/common.h"
#include "base/config.h"
#include "base/npy.h"

enum { MAX_HEADER_BYTES = 1 << 16, MAX_AXES = 32 };

typedef struct {
    char kind; // b, i, u or f
    int size, axes;
    bool swapped, fortran;
    int64_t shape[MAX_AXES], count;
} Layout;

static json_t *read_header(FILE *file, Error *error) {
    uint8_t start[12] = {0};
    bool is_npy = fread(start, 1, 8, file) == 8 && memcmp(start, "\x93NUMPY", 6) == 0;
    if (!is_npy) {
        error_set(error, ERROR_INPUT, "it is %s; save one array with numpy.save",
                  memcmp(start, "PK", 2) == 0 ? "an archive of arrays" : "not a .npy file");
        return NULL;
    }
    // Version 1 gives the length in two bytes, and later ones in four.
    size_t width = start[6] == 1 ? 2 : 4;
    uint32_t length = 0;
    char *text = fread(&length, 1, width, file) == width && length < MAX_HEADER_BYTES
                     ? calloc(length + 1, 1)
                     : NULL;
    json_t *header =
        text && fread(text, 1, length, file) == length ? config_parse_python(text, error) : NULL;
    if (!header) error_set(error, ERROR_INPUT, "its header is damaged");
    free(text);
    return header;
}

static bool read_type(const char *descr, Layout *layout, Error *error) {
    static const char *const known[] = {"b1", "i1", "i2", "i4", "i8", "u1",
                                        "u2", "u4", "u8", "f2", "f4", "f8"};
    for (int i = 0; descr && descr[0] && i < COUNT_OF(known); i++) {
        if (strcmp(descr + 1, known[i]) != 0) continue;
        layout->swapped = descr[0] == '>';
        layout->kind = descr[1];
        layout->size = descr[2] - '0';
        return true;
    }
    return FAIL_INPUT(error, "it holds %s%.20s, not plain numbers; convert it with astype(float)",
                      descr ? "the type " : "records", descr ? descr : "");
}

static bool read_layout(FILE *file, Layout *layout, Error *error) {
    json_t *header = read_header(file, error), *shape = json_object_get(header, "shape"), *extent;
    bool ok = header && (json_is_array(shape) || FAIL_INPUT(error, "its header is damaged")) &&
              read_type(json_string_value(json_object_get(header, "descr")), layout, error);
    layout->fortran = json_is_true(json_object_get(header, "fortran_order"));
    double count = 1;
    size_t axis;
    json_array_foreach (shape, axis, extent) {
        ok = ok &&
             ((axis < MAX_AXES && json_is_integer(extent) && json_integer_value(extent) >= 0) ||
              FAIL_INPUT(error, "its header is damaged"));
        if (ok) count *= (double)(layout->shape[layout->axes++] = json_integer_value(extent));
    }
    json_decref(header);
    layout->count = (int64_t)fmin(count, NPY_MAX_COUNT);
    return ok &&
           (count <= NPY_MAX_COUNT ||
            FAIL_INPUT(error, "it has %.0f numbers, and the limit is %d", count, NPY_MAX_COUNT));
}

// Keeps a header from causing an allocation larger than its file. A pipe has no size to check.
static bool check_size(FILE *file, const Layout *layout, Error *error) {
    struct stat status;
    if (fstat(fileno(file), &status) != 0 || !S_ISREG(status.st_mode)) return true;
    long long needed = layout->count * layout->size, left = status.st_size - ftell(file);
    return left >= needed ||
           FAIL_INPUT(error, "it is cut short: it has %lld of its array's %lld bytes", left,
                      needed);
}

static float half_value(uint64_t bits) {
    int exponent = (int)(bits >> 10 & 31);
    float fraction = (float)(bits & 1023);
    float size = exponent == 31 ? NAN
                 : exponent     ? ldexpf(1024 + fraction, exponent - 25)
                                : ldexpf(fraction, -24);
    return bits >> 15 ? -size : size;
}

bool fp32_rounds_whole(long double number) {
    return (float)number != number && fabsl(number) > 0x1p24L && fabsl(number) < 0x1p64L &&
           number == floorl(number);
}

// A long double holds any 64-bit integer and any double.
static long double value_of(const Layout *layout, const uint8_t *bytes) {
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } number = {0};
    for (int i = 0; i < layout->size; i++)
        number.bits |= (uint64_t)bytes[layout->swapped ? layout->size - 1 - i : i] << 8 * i;
    int spare = 64 - 8 * layout->size;
    if (layout->kind == 'i') return (int64_t)(number.bits << spare) >> spare;
    if (layout->kind != 'f') return number.bits;
    return layout->size == 8   ? number.wide
           : layout->size == 4 ? number.narrow
                               : half_value(number.bits);
}

// The row-major index of the file's n'th number.
static int64_t place_of(const Layout *layout, int64_t n) {
    int64_t place = 0;
    for (int axis = 0; layout->fortran && axis < layout->axes; n /= layout->shape[axis++])
        place = place * layout->shape[axis] + n % layout->shape[axis];
    return layout->fortran ? place : n;
}

static bool read_values(FILE *file, const Layout *layout, float *values, int64_t columns,
                        Error *error) {
    uint8_t piece[1 << 15];
    for (int64_t done = 0; done < layout->count;) {
        size_t count = (size_t)MIN(layout->count - done, (int64_t)sizeof piece / layout->size);
        if (fread(piece, (size_t)layout->size, count, file) != count)
            return FAIL_INPUT(error, "it is cut short");
        for (size_t i = 0; i < count; i++, done++) {
            int64_t place = place_of(layout, done);
            long double value = value_of(layout, piece + i * (size_t)layout->size);
            values[place] = (float)value;
            if (fp32_rounds_whole(value))
                return FAIL_INPUT(
                    error,
                    "row %lld, column %lld is %.0Lf, which a table's fp32 would round "
                    "to %.0f; subtract the column's first value or use a larger unit, "
                    "or accept the rounding by saving it with astype('float32')",
                    (long long)(place / columns), (long long)(place % columns), value,
                    values[place]);
            if (!isfinite(values[place]))
                return FAIL_INPUT(error,
                                  "row %lld, column %lld is NaN, infinite or too large for fp32; "
                                  "fill or drop it",
                                  (long long)(place / columns), (long long)(place % columns));
        }
    }
    return fgetc(file) == EOF || FAIL_INPUT(error, "more follows its array; save one to a file");
}

bool npy_read(const char *path, HlTable *table, Error *error) {
    FILE *file = fopen(path, "rb");
    if (!file) return FAIL_INPUT(error, "cannot read %s: %s", path, strerror(errno));
    Layout layout = {0};
    bool ok = read_layout(file, &layout, error) && check_size(file, &layout, error);
    int64_t columns = layout.axes && layout.count ? layout.count / layout.shape[0] : 1;
    float *values = ok ? malloc(sizeof *values * (size_t)MAX(layout.count, 1)) : NULL;
    ok = ok && (values || FAIL_INPUT(error, "it does not fit in memory")) &&
         read_values(file, &layout, values, columns, error);
    fclose(file);
    if (ok) *table = (HlTable){values, layout.count, columns};
    else free(values);
    return ok || FAIL_WITHIN(error, "%s", path);
}
