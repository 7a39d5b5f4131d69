// The records are taken apart again by the rules of TFRecord and of protocol buffers.
#include "base/events.h"

#include "tests/base/support.h"

typedef struct {
    const uint8_t *at, *end;
} Bytes;

// Most significant bit first, with the polynomial as Castagnoli gives it; the writer reflects it.
static uint32_t crc32c(const void *data, size_t size) {
    uint32_t state = UINT32_MAX, reflected = 0;
    for (size_t bit = 0; bit < 8 * size; bit++) {
        uint32_t next = ((const uint8_t *)data)[bit / 8] >> bit % 8 & 1;
        state = state << 1 ^ (state >> 31 != next ? 0x1edc6f41 : 0);
    }
    for (int bit = 0; bit < 32; bit++) reflected |= (state >> bit & 1) << (31 - bit);
    return ~reflected;
}

static bool is_followed_by_checksum(const uint8_t *data, size_t size) {
    uint32_t crc = crc32c(data, size), masked = (crc >> 15 | crc << 17) + 0xa282ead8;
    return memcmp(data + size, &masked, 4) == 0;
}

static bool next_record(Bytes *file, Bytes *record) {
    uint64_t size;
    if (file->end - file->at < 16 || !is_followed_by_checksum(file->at, 8)) return false;
    memcpy(&size, file->at, 8);
    if (size > (uint64_t)(file->end - file->at - 16)) return false;
    *record = (Bytes){file->at + 12, file->at + 12 + size};
    file->at = record->end + 4;
    return is_followed_by_checksum(record->at, size);
}

static uint64_t next_varint(Bytes *bytes) {
    uint64_t value = 0;
    for (int shift = 0; shift < 64 && bytes->at < bytes->end; shift += 7) {
        value |= (uint64_t)(*bytes->at & 127) << shift;
        if (*bytes->at++ < 128) break;
    }
    return value;
}

// Prints each field as number:value. Only the version and the tags, two levels down, are text.
static void print_message(FILE *out, Bytes message, int depth) {
    while (message.at < message.end) {
        uint64_t key = next_varint(&message), wire_type = key & 7;
        uint64_t size = wire_type == 1 ? 8 : wire_type == 5 ? 4 : next_varint(&message);
        double wide;
        float narrow;
        fprintf(out, "%d:", (int)(key >> 3));
        if (wire_type == 0) {
            fprintf(out, "%lld ", (long long)size);
            continue;
        }
        if (wire_type == 1) memcpy(&wide, message.at, 8), fprintf(out, "%.3f ", wide);
        else if (wire_type == 5) memcpy(&narrow, message.at, 4), fprintf(out, "%g ", narrow);
        else if (depth == 2 || key >> 3 == 3) fprintf(out, "%.*s ", (int)size, message.at);
        else {
            fputs("{", out);
            print_message(out, (Bytes){message.at, message.at + size}, depth + 1);
            fputs("}", out);
        }
        message.at += size;
    }
}

static const char *decode(Test *t, const char *path) {
    Contents contents = get_file(t, path);
    Bytes file = {(uint8_t *)contents.data, (uint8_t *)contents.data + contents.size}, record;
    char *text = test_allocate(t, 4096);
    FILE *out = fmemopen(text, 4095, "w");
    while (file.at < file.end) {
        if (!next_record(&file, &record)) {
            fputs("damaged", out);
            break;
        }
        print_message(out, record, 0);
        fputs("\n", out);
    }
    fclose(out);
    return text;
}

TEST(the_reference_checksum_has_the_standard_check_value) {
    CHECK(crc32c("123456789", 9) == 0xe3069283);
}

// Event: wall_time 1, step 2, file_version 3, summary 5. Summary: value 1. Value: tag 1, number 2.
TEST(records_hold_their_time_step_and_scalars) {
    const char *path = place(t, "events"), *tags[] = {"rollout/return", "unknown", "train/loss"};
    FILE *file = fopen(path, "wb");
    CHECK(file);
    events_write_version(file, 1700000000.25);
    events_write_scalars(file, 1700000001.5, 10000000000, tags, (double[]){475.5, NAN, -1e-3}, 3);
    events_write_scalars(file, 2, 0, tags, (double[]){NAN}, 1);
    CHECK(fclose(file) == 0);
    CHECK_TEXT(decode(t, path), "1:1700000000.250 3:brain.Event:2 \n"
                                "1:1700000001.500 2:10000000000 "
                                "5:{1:{1:rollout/return 2:475.5 }1:{1:train/loss 2:-0.001 }}\n"
                                "1:2.000 2:0 5:{}\n");
}

// A size takes a second byte from 128 on.
TEST(tags_of_any_length_are_framed) {
    const char *path = place(t, "events");
    for (int length = 110; length < 135; length++) {
        const char *tag = nested(t, "", "x", length, "", "");
        FILE *file = fopen(path, "wb");
        CHECK(file);
        events_write_scalars(file, 1, 128, &tag, (double[]){3}, 1);
        CHECK(fclose(file) == 0);
        CHECK_TEXT(decode(t, path), nested(t, "1:1.000 2:128 5:{1:{1:", tag, 1, " 2:3 }}\n", ""));
    }
}
