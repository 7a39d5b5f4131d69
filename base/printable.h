// Text from files, on its way to a terminal.
#ifndef BASE_PRINTABLE_H
#define BASE_PRINTABLE_H

#include <stdio.h>

#include "base/error.h"

// Spells out control characters other than line feeds and tabs, as in \x1b. UTF-8 has those from
// U+0080 to U+009F as 0xc2 and that byte. What does not fit is cut off.
static inline void printable_copy(char *to, size_t size, const char *text) {
    size_t used = 0;
    for (const unsigned char *at = (const unsigned char *)text; *at && used + 1 < size; at++) {
        bool is_wide = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
        at += is_wide;
        if (is_wide || *at == 0x7f || (*at < ' ' && *at != '\n' && *at != '\t'))
            used += (size_t)snprintf(to + used, size - used, "\\x%02x", *at);
        else to[used++] = (char)*at;
    }
    to[used < size ? used : size - 1] = '\0';
}

// Like fprintf, but escaped by printable_copy, and with '?' for bytes that are not UTF-8.
void printable_print(FILE *stream, const char *format, ...) PRINTF_LIKE(2);

#endif
