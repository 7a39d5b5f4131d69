#include "base/text.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <regex.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/common.h"

enum { LONGEST_WORD = 64 };

static bool letters_match(char a, char b) {
    return (a == '-' ? '_' : tolower((unsigned char)a)) ==
           (b == '-' ? '_' : tolower((unsigned char)b));
}

// Insertions, deletions, substitutions and swaps of neighbours each cost one.
static int edit_distance(const char *a, int a_length, const char *b, int b_length) {
    int cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (int i = 0; i <= a_length; i++) cost[i][0] = i;
    for (int j = 0; j <= b_length; j++) cost[0][j] = j;
    for (int i = 1; i <= a_length; i++)
        for (int j = 1; j <= b_length; j++) {
            int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = MIN(best, cost[i - 1][j - 1] + !letters_match(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && letters_match(a[i - 1], b[j - 2]) &&
                letters_match(a[i - 2], b[j - 1]))
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    return cost[a_length][b_length];
}

void suggestion_offer(Suggestion *suggestion, const char *candidate) {
    const char *typed = suggestion->typed;
    int typed_length = (int)strnlen(typed, LONGEST_WORD + 1);
    int length = (int)strnlen(candidate, LONGEST_WORD + 1);
    if (typed_length > LONGEST_WORD || length > LONGEST_WORD) return;
    int distance = edit_distance(typed, typed_length, candidate, length);
    // Near is a third of the letters wrong, or a part of the real word, such as "lambda".
    bool near = distance <= MAX(typed_length, length) / 3 ||
                (typed_length >= 4 && strcasestr(candidate, typed));
    if (!near || (suggestion->best && distance >= suggestion->distance)) return;
    suggestion->best = candidate;
    suggestion->distance = distance;
}

ShortText suggestion_text(const Suggestion *suggestion) {
    ShortText result = {""};
    if (suggestion->best)
        snprintf(result.text, sizeof result.text, "; did you mean '%s'?", suggestion->best);
    return result;
}

ShortText text_bytes(double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    int unit = 0;
    for (; bytes >= 1023.95 && unit + 1 < COUNT_OF(units); unit++) bytes /= 1024;
    ShortText result;
    snprintf(result.text, sizeof result.text, "%.*f %s", unit > 0, bytes, units[unit]);
    return result;
}

ShortText text_count(double count) {
    static const char *const units[] = {"", "K", "M", "B", "T"};
    int unit = 0;
    for (; fabs(count) >= 999.5 && unit + 1 < COUNT_OF(units); unit++) count /= 1000;
    int decimals = unit == 0 || fabs(count) >= 99.95 ? 0 : fabs(count) >= 9.995 ? 1 : 2;
    ShortText result;
    snprintf(result.text, sizeof result.text, "%.*f%s", decimals, count, units[unit]);
    return result;
}

ShortText text_duration(double seconds) {
    ShortText result = {"-:--"};
    if (!(seconds < 1e15)) return result;
    long long whole = llround(fmax(seconds, 0)), minutes = whole / 60;
    if (minutes < 60) snprintf(result.text, sizeof result.text, "%lld:%02lld", minutes, whole % 60);
    else
        snprintf(result.text, sizeof result.text, "%lld:%02lld:%02lld", minutes / 60, minutes % 60,
                 whole % 60);
    return result;
}

ShortText text_float(float value) {
    ShortText result;
    double shortest = value;
    for (int digits = 1; digits <= FLT_DECIMAL_DIG; digits++) {
        snprintf(result.text, sizeof result.text, "%.*g", digits, value);
        shortest = strtod(result.text, NULL); // through a double, as every reader of JSON goes
        if ((float)shortest == value) break;
    }
    snprintf(result.text, sizeof result.text, "%.*g", DBL_DIG, shortest); // 100, not 1e+02
    return result;
}

static int append_while_room(const char *piece, size_t size, void *context) {
    ShortText *result = context;
    size_t used = strlen(result->text), most = sizeof result->text - sizeof "...";
    if (used > most) return -1;
    size_t room = most - used;
    size_t taken = MIN(size, room);
    while (taken > 0 && taken < size && (piece[taken] & 0xc0) == 0x80) taken--; // whole characters
    memcpy(result->text + used, piece, taken);
    if (taken == size) return 0;
    memcpy(result->text + used + taken, "...", sizeof "...");
    return -1;
}

ShortText text_value(const json_t *value) {
    ShortText result = {""};
    json_dump_callback(value, append_while_room, &result, JSON_ENCODE_ANY | JSON_FORMAT);
    return result;
}

json_t *text_json_number(double value) { return isfinite(value) ? json_real(value) : json_null(); }

json_t *text_json_float(float value) {
    return text_json_number(strtod(text_float(value).text, NULL));
}

json_t *text_json_string(const char *text) {
    json_t *result = json_string(text);
    char *copy = result || !text ? NULL : strdup(text);
    if (!copy) return result ? result : json_null();
    for (char *at = copy; *at;) {
        unsigned char lead = (unsigned char)*at;
        size_t length = strnlen(at, lead < 0xc0 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4);
        json_t *character = json_stringn(at, length);
        if (character) at += length;
        else *at++ = '?';
        json_decref(character);
    }
    result = json_string(copy);
    free(copy);
    return result;
}

bool text_matches(const char *name, const char *format, ...) {
    char pattern[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(pattern, sizeof pattern, format, arguments);
    va_end(arguments);
    regex_t compiled;
    regmatch_t match;
    size_t length = strlen(name);
    if (length > 255 || regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE) != 0) return false;
    bool matches = regexec(&compiled, name, 1, &match, 0) == 0 && match.rm_so == 0 &&
                   (size_t)match.rm_eo == length;
    regfree(&compiled);
    return matches;
}
