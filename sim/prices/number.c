// A number is checked and copied without its decoration, and strtod reads the copy.
#include <stdlib.h>
#include <string.h>

#include "sim/prices/cells.h"

#define CURRENCIES "$|€|£|¥|₹|₩"
#define SPACES " |" NO_BREAK_SPACES

enum { LONGEST_NUMBER = 100 };

static int copy_digits(const char **at, char **out) {
    int count = 0;
    for (; is_digit(**at); count++) *(*out)++ = *(*at)++;
    return count;
}

// Only a mark that a digit follows parts two groups.
static bool skip_group_mark(const char **at, char decimal) {
    const char *next = *at;
    if (!*next || *next == decimal) return false;
    if (*next == '.' || *next == ',') next++;
    else if (!cell_skip(&next, "'|’|" SPACES)) return false;
    if (!is_digit(*next)) return false;
    *at = next;
    return true;
}

// Returns the count of digits, or -1 if they are grouped neither as 1,234,567 nor as 12,34,567.
static int copy_whole_part(const char **at, char **out, char decimal) {
    bool leading_zero = **at == '0';
    int first = copy_digits(at, out), count = first, middle = 0, last = 0;
    while (skip_group_mark(at, decimal)) {
        if (last && (last < 2 || last > 3 || (middle && last != middle))) return -1;
        middle = last;
        count += last = copy_digits(at, out);
    }
    if (!last) return count;
    return last == 3 && first >= 1 && first <= (middle ? middle : 3) && !leading_zero ? count : -1;
}

static bool copy_exponent(const char **at, char **out, bool abbreviated) {
    if (**at == 'e' || **at == 'E') {
        *(*out)++ = *(*at)++;
        if (**at == '-' || **at == '+') *(*out)++ = *(*at)++;
        return copy_digits(at, out) > 0;
    }
    if (!**at || !abbreviated) return true;
    cell_skip(at, SPACES);
    if (cell_skip(at, "K|k")) *out = stpcpy(*out, "e3");
    else if (cell_skip(at, "M|m")) *out = stpcpy(*out, "e6");
    else if (cell_skip(at, "B|b")) *out = stpcpy(*out, "e9");
    else if (cell_skip(at, "T|t")) *out = stpcpy(*out, "e12");
    return true;
}

bool cell_number(const char *cell, char decimal, bool abbreviated, double *number) {
    char plain[LONGEST_NUMBER + sizeof "e12"], *out = plain;
    const char *at = cell;
    if (strnlen(cell, LONGEST_NUMBER + 1) > LONGEST_NUMBER) return false;
    if (*at == '-' || *at == '+') *out++ = *at++;
    if (!is_digit(*at) && cell_skip(&at, CURRENCIES)) cell_skip(&at, SPACES);
    int digits = copy_whole_part(&at, &out, decimal);
    if (digits < 0) return false;
    if (*at == decimal) {
        at++;
        *out++ = '.';
        digits += copy_digits(&at, &out);
    }
    if (digits == 0 || !copy_exponent(&at, &out, abbreviated)) return false;
    if (*at) {
        cell_skip(&at, SPACES);
        cell_skip(&at, CURRENCIES);
    }
    *out = '\0';
    *number = strtod(plain, NULL);
    return !*at;
}

bool cell_is_number(const char *cell) {
    double number;
    return cell_number(cell, '.', true, &number) || cell_number(cell, ',', true, &number);
}
