#include <string.h>

#include "base/common.h"
#include "sim/market/prices_cells.h"

CellText cell_letters(const char *text, size_t length) {
    CellText letters = {""};
    for (size_t i = 0, used = 0; i < length && used + 1 < sizeof letters.text; i++) {
        char lower = (char)(text[i] | ('a' - 'A'));
        if (lower >= 'a' && lower <= 'z') letters.text[used++] = lower;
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
        if (!memcmp(text, word.text, size) || !strcmp(text + length - size, word.text) ||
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
    static const char *const words[] = {"", "-", "--", "null", "none", "nan", "na", "n/a"};
    for (int i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(cell, words[i]) == 0) return true;
    return false;
}
