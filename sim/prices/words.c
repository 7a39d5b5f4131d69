// Matches the words in a cell of a price file.
#include <string.h>

#include "base/common.h"
#include "sim/prices/cells.h"

CellText cell_letters(const char *text, size_t length) {
    CellText letters = {""};
    const unsigned char *at = (const unsigned char *)text, *end = at + length;
    for (char *out = letters.text; at < end && out + 3 < letters.text + sizeof letters.text; at++) {
        int lower = *at | ('a' - 'A'), size = *at >= 0xe3 && *at <= 0xed   ? 3
                                              : *at == 0xd0 || *at == 0xd1 ? 2
                                                                           : 0;
        if (lower >= 'a' && lower <= 'z') *out++ = (char)lower;
        else if (size && end - at >= size && at[1] >> 6 == 2 && at[size - 1] >> 6 == 2)
            out = mempcpy(out, at, (size_t)size);
    }
    return letters;
}

CellText cell_shown(const char *cell) {
    CellText shown = {""};
    size_t length = strnlen(cell, sizeof shown.text - sizeof "...");
    while (length > 0 && (cell[length] & 0xc0) == 0x80) length--; // whole characters
    for (size_t i = 0; i < length; i++)
        shown.text[i] = (unsigned char)cell[i] < ' ' || cell[i] == 0x7f ? '?' : cell[i];
    if (cell[length]) memcpy(shown.text + length, "...", sizeof "...");
    return shown;
}

bool cell_matches(const CellText *letters, const char *list, WordMatch match) {
    const char *text = letters->text;
    size_t length = strlen(text);
    for (size_t span; *list; list += span + (list[span] == '|')) {
        span = strcspn(list, "|");
        CellText word = cell_letters(list, span);
        size_t size = strlen(word.text);
        if (size > length || (match == MATCH_WHOLE && size < length)) continue;
        if ((match != MATCH_END && !memcmp(text, word.text, size)) ||
            !strcmp(text + length - size, word.text) ||
            (match == MATCH_PART && strstr(text, word.text)))
            return true;
    }
    return false;
}

bool cell_skip(const char **at, const char *list) {
    for (size_t span; *list; list += span + (list[span] == '|')) {
        span = strcspn(list, "|");
        if (strncmp(*at, list, span) != 0) continue;
        *at += span;
        return true;
    }
    return false;
}

bool cell_is_missing(const char *cell) {
    if (is_digit(*cell)) return false;
    if (cell_skip(&(const char *){cell}, "-1|-99")) { // also -1.0, -999 and -9999
        const char *rest = cell + 2 + strspn(cell + 2, cell[1] == '9' ? "9" : "");
        return !*rest || (strchr(".,", *rest) && !rest[1 + strspn(rest + 1, "0")]);
    }
    static const char *const words[] = {
        "",    "-",   "--",   "---", "–",     "—",    ".",        "?",       "null",   "none",
        "nil", "nan", "na",   "n/a", "n.a.",  "#n/a", "#n/a n/a", "#nv",     "<na>",   "\\n",
        "nd",  "n/d", "k.a.", "n.a", "n. a.", "nat",  "#null!",   "missing", "halted", "suspended"};
    for (int i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(cell, words[i]) == 0) return true;
    return false;
}
