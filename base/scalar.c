#include "base/scalar.h"

#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NUMBER = 400 }; // any double, written out in full

static bool is_digit(char c) { return isdigit((unsigned char)c); }

json_t *scalar_number(const char *text) {
    char digits[LONGEST_NUMBER + 1], *end;
    int length = 0;
    for (const char *at = text; *at; at++) {
        if (*at == '_' && at > text && is_digit(at[-1]) && is_digit(at[1])) continue;
        if (length == LONGEST_NUMBER || !(is_digit(*at) || strchr("+-.eE", *at))) return NULL;
        digits[length++] = *at;
    }
    if (length == 0) return NULL;
    digits[length] = '\0';
    errno = 0;
    long long whole = strtoll(digits, &end, 10);
    if (!*end && errno == 0) return json_integer(whole);
    double real = strtod(digits, &end);
    return *end ? NULL : json_real(real); // which is NULL for an infinity
}

static bool is_one_of(const char *text, const char *a, const char *b, const char *c) {
    return strcasecmp(text, a) == 0 || strcasecmp(text, b) == 0 || strcasecmp(text, c) == 0;
}

json_t *scalar_boolean(const char *text) {
    if (is_one_of(text, "true", "yes", "on")) return json_true();
    return is_one_of(text, "false", "no", "off") ? json_false() : NULL;
}

json_t *scalar_null(const char *text) {
    return !*text || is_one_of(text, "~", "null", "none") ? json_null() : NULL;
}

json_t *scalar_plain(const char *text) {
    bool padded = text[0] == '0' && is_digit(text[1]);
    json_t *value = padded ? NULL : scalar_number(text);
    if (!value) value = scalar_boolean(text);
    if (!value) value = scalar_null(text);
    return value ? value : json_string(text);
}
