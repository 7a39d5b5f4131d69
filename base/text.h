#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <jansson.h>
#include <stdint.h>

#include "base/error.h"

// Finds the real word nearest to a mistyped one: set `typed`, offer each candidate, read `best`.
typedef struct {
    const char *typed;
    const char *best; // NULL while nothing is near enough to be worth suggesting
    int distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *candidate);

// Small formatted results, returned by value: printf("%s", text_bytes(n).text).
typedef struct {
    char text[96];
} ShortText;

ShortText suggestion_text(const Suggestion *suggestion); // "; did you mean 'x'?", or nothing
ShortText text_bytes(double bytes);                      // "1.5 GiB"
ShortText text_count(double count);                      // "950", "12.3K", "4.56M", "1.20B"
ShortText text_duration(double seconds);                 // "0:07", "12:30", "1:02:03"
ShortText text_float(float value);                       // the fewest digits that give it back
ShortText text_value(const json_t *value);               // as JSON, cut short, for a message

// JSON that cannot fail: null for NaN and infinities, '?' for bytes that are not UTF-8.
json_t *text_json_number(double value);
json_t *text_json_string(const char *text);

// The fewest digits that give this float back, so that 0.1f is written as 0.1.
json_t *text_json_float(float value);

// Reals are written with the 15 digits that hold any decimal a user types.
#define JSON_FORMAT JSON_REAL_PRECISION(15)

// Whether a name, of up to 255 bytes, is wholly matched by the extended regular expression that the
// format gives. Letter case does not count.
bool text_matches(const char *name, const char *format, ...) PRINTF_LIKE(2);

#endif
