#include "base/events.h"

#include <math.h>
#include <string.h>

// A field's key is its number times 8, plus its wire type.
enum { VARINT = 0, FIXED_64 = 1, SIZED = 2, FIXED_32 = 5 };
enum {
    EVENT_WALL_TIME = 1 << 3 | FIXED_64,
    EVENT_STEP = 2 << 3 | VARINT,
    EVENT_FILE_VERSION = 3 << 3 | SIZED,
    EVENT_SUMMARY = 5 << 3 | SIZED,
    SUMMARY_VALUE = 1 << 3 | SIZED,
    VALUE_TAG = 1 << 3 | SIZED,
    VALUE_NUMBER = 2 << 3 | FIXED_32
};

// Without a file it only measures, which gives a message's size before the message is written.
typedef struct {
    FILE *file;
    uint64_t size;
    uint32_t checksum; // CRC-32C (Castagnoli), which is not the one in zlib
} Output;

typedef struct {
    double wall_time;
    const char *version; // if set, the fields below are unused
    int64_t step;
    const char *const *tags;
    const double *values;
    int count;
} Event;

static void put_bytes(Output *out, const void *data, size_t size) {
    out->size += size;
    if (!out->file) return;
    fwrite(data, 1, size, out->file);
    uint32_t state = ~out->checksum;
    for (size_t i = 0; i < size; i++) {
        state ^= ((const uint8_t *)data)[i];
        for (int bit = 0; bit < 8; bit++) state = state >> 1 ^ (state & 1 ? 0x82f63b78 : 0);
    }
    out->checksum = ~state;
}

static void put_checksum(Output *out) {
    uint32_t masked = (out->checksum >> 15 | out->checksum << 17) + 0xa282ead8;
    put_bytes(out, &masked, sizeof masked);
    out->checksum = 0;
}

static void put_varint(Output *out, uint64_t value) {
    do {
        uint8_t byte = (value & 127) | (value > 127 ? 128 : 0);
        put_bytes(out, &byte, 1);
    } while (value >>= 7);
}

static void put_field(Output *out, int key, uint64_t number_or_size) {
    put_varint(out, key);
    put_varint(out, number_or_size);
}

static void put_text(Output *out, int key, const char *text) {
    put_field(out, key, strlen(text));
    put_bytes(out, text, strlen(text));
}

static void put_value(Output *out, const char *tag, float value) {
    put_text(out, VALUE_TAG, tag);
    put_varint(out, VALUE_NUMBER);
    put_bytes(out, &value, sizeof value);
}

static void put_summary(Output *out, const Event *event) {
    for (int i = 0; i < event->count; i++) {
        if (isnan(event->values[i])) continue;
        Output measure = {0};
        put_value(&measure, event->tags[i], 0);
        put_field(out, SUMMARY_VALUE, measure.size);
        put_value(out, event->tags[i], (float)event->values[i]);
    }
}

static void put_event(Output *out, const Event *event) {
    put_varint(out, EVENT_WALL_TIME);
    put_bytes(out, &event->wall_time, sizeof event->wall_time);
    if (event->version) {
        put_text(out, EVENT_FILE_VERSION, event->version);
        return;
    }
    Output measure = {0};
    put_summary(&measure, event);
    put_field(out, EVENT_STEP, (uint64_t)event->step);
    put_field(out, EVENT_SUMMARY, measure.size);
    put_summary(out, event);
}

static void write_record(FILE *file, const Event *event) {
    Output measure = {0}, out = {.file = file};
    put_event(&measure, event);
    put_bytes(&out, &measure.size, sizeof measure.size);
    put_checksum(&out);
    put_event(&out, event);
    put_checksum(&out);
}

void events_write_version(FILE *file, double wall_time) {
    write_record(file, &(Event){.wall_time = wall_time, .version = "brain.Event:2"});
}

void events_write_scalars(FILE *file, double wall_time, int64_t step, const char *const *tags,
                          const double *values, int count) {
    write_record(file, &(Event){wall_time, NULL, step, tags, values, count});
}
