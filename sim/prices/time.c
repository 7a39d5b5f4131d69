// Parses the date and the time of day in a cell of a price file.
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/common.h"
#include "sim/prices/cells.h"
#include "sim/prices/prices.h"

enum { SECOND = 1000, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE, DAY = 24 * HOUR };
enum { FIRST_YEAR = 1800, LAST_YEAR = 2199, SERIAL_OF_1970 = 25569 };

// English, German, French, Spanish, Italian, Portuguese and Dutch.
static const char *const months[] = {
    "jan|january|januar|janv|janvier|ene|enero|gen|gennaio|janeiro|januari",
    "feb|february|februar|févr|fév|février|febrero|febbraio|fev|fevereiro|februari",
    "mar|march|märz|mär|mars|marzo|março|mrt|maart",
    "apr|april|avr|avril|abr|abril|aprile",
    "may|mai|mayo|mag|maggio|maio|mei",
    "jun|june|juni|juin|junio|giu|giugno|junho",
    "jul|july|juli|juil|juillet|julio|lug|luglio|julho",
    "aug|august|août|ago|agosto|augustus",
    "sep|sept|september|septembre|septiembre|set|settembre|setembro",
    "oct|october|okt|oktober|octobre|octubre|ott|ottobre|out|outubro",
    "nov|november|novembre|noviembre|novembro",
    "dec|december|dez|dezember|déc|décembre|dic|diciembre|dicembre|dezembro"};

#define FILLERS "t|st|nd|rd|th|at|de|年|月|日|년|월|일|" WEEKDAYS

// Only names that mean one offset: CST, IST and BST do not.
static const struct {
    const char *names;
    int hours;
} zones[] = {{"Z|z|UTC|utc|GMT|gmt|Etc/UTC", 0},
             {"CET|cet", 1},
             {"CEST|cest|EET|eet", 2},
             {"EEST|eest", 3},
             {"JST|jst", 9},
             {"EDT|edt", -4},
             {"EST|est", -5},
             {"PDT|pdt", -7},
             {"PST|pst", -8}};

static int count_digits(const char *at) { return (int)strspn(at, DIGITS); }

static int take_digits(const char **at, int count) {
    int value = 0;
    while (count-- > 0) value = 10 * value + (*(*at)++ - '0');
    return value;
}

static void skip_spaces(const char **at) {
    while (**at == ' ' || (**at & 0x80 && cell_skip(at, NO_BREAK_SPACES))) *at += **at == ' ';
}

// AM, -pm or p. m., as 'a' or 'p'; or else 0.
static char take_half_day(const char **text) {
    const char *at = *text + (**text == '-');
    skip_spaces(&at);
    char half = (char)(*at | ('a' - 'A'));
    if (half != 'a' && half != 'p') return 0;
    at++;
    if (cell_skip(&at, ".")) skip_spaces(&at);
    if (!cell_skip(&at, "M.|m.|M|m")) return 0;
    *text = at;
    return half;
}

// A name, +01, +0100, +01:00, or both, as in GMT+0100. Takes it off *time.
static bool take_zone(const char **at, int64_t *time) {
    skip_spaces(at);
    for (int i = 0; **at && i < COUNT_OF(zones); i++) {
        if (!cell_skip(at, zones[i].names)) continue;
        *time -= (int64_t)zones[i].hours * HOUR;
        if (zones[i].hours) return true;
        break;
    }
    if (**at != '+' && **at != '-') return true;
    int sign = *(*at)++ == '-' ? -1 : 1, digits = count_digits(*at);
    if (digits != 1 && digits != 2 && digits != 4) return false;
    int hours = take_digits(at, MIN(digits, 2));
    if (digits < 4 && **at == ':' && count_digits(*at + 1) == 2) ++*at;
    int minutes = take_digits(at, count_digits(*at));
    *time -= (int64_t)sign * (hours * HOUR + minutes * MINUTE);
    // Java and JavaScript add the zone's name in brackets.
    if (cell_skip(at, "[| (")) *at += strlen(*at);
    return hours <= 14 && minutes < 60;
}

typedef struct {
    int64_t time;
    bool midnight;
} Clock;

static bool take_clock(const char **at, Clock *clock) {
    int digits = count_digits(*at), parts[3] = {0}, count = 0, milliseconds = 0;
    if (digits == 4 || digits == 6) {
        while (count < digits / 2) parts[count++] = take_digits(at, 2);
    } else if (digits == 1 || digits == 2) {
        parts[count++] = take_digits(at, digits);
        while (count < 3 && (**at == ':' || **at == '.') && count_digits(*at + 1) == 2) {
            ++*at;
            parts[count++] = take_digits(at, 2);
        }
    } else {
        return false;
    }
    if (count == 3 && (**at == '.' || **at == ',') && is_digit((*at)[1])) {
        ++*at;
        for (int worth = 100; is_digit(**at); worth /= 10)
            milliseconds += worth * take_digits(at, 1);
    }
    char half = take_half_day(at);
    if (parts[0] > (half ? 12 : 24) || parts[1] > 59 || parts[2] > 59) return false;
    if (half) parts[0] = parts[0] % 12 + (half == 'p' ? 12 : 0);
    clock->time = parts[0] * HOUR + parts[1] * MINUTE + parts[2] * SECOND + milliseconds;
    clock->midnight = clock->time == 0;
    if (clock->time > DAY) return false;
    // After a bare hour, -05 is as likely to be minutes as an offset.
    return count == 1 && !half && **at == '-' ? false : take_zone(at, &clock->time);
}

bool cell_clock(const char *cell, int width, int64_t *time) {
    char padded[16];
    int digits = count_digits(cell);
    if (digits > 0 && !cell[digits]) {
        if (digits > width) return false;
        snprintf(padded, sizeof padded, "%.*s%.6s", width - digits, "000000", cell);
        cell = padded;
    } else if (cell_is_number(cell)) {
        return false; // 0.25 may be a quarter of a day
    }
    Clock clock;
    if (!take_clock(&cell, &clock) || *cell) return false;
    *time = clock.time;
    return true;
}

// A date as it is written.
typedef struct {
    int values[3], digits[3], count; // a month's name has no digits
    bool timed;
    Clock clock;
} Fields;

static void take_field(const char **at, int digits, Fields *fields) {
    fields->digits[fields->count] = digits;
    fields->values[fields->count++] = take_digits(at, digits);
}

// 20200131, 31012020 or 200131, and any time of day straight after the first of these.
static bool take_joined_fields(const char **at, int digits, Fields *fields) {
    const char *peek = *at;
    int year = take_digits(&peek, 4), month = take_digits(&peek, 2);
    // Ten digits are also seconds since 1970, and those reach 1970010100 only in 2032.
    if (digits % 2 || (digits == 10 && year < 1970)) return false;
    bool year_first = digits > 6 && year >= FIRST_YEAR && year <= LAST_YEAR && month <= 12;
    take_field(at, year_first ? 4 : 2, fields);
    take_field(at, 2, fields);
    take_field(at, year_first || digits == 6 ? 2 : 4, fields);
    return year_first || digits <= 8;
}

static bool take_word(const char **at, Fields *fields) {
    size_t length = 0;
    for (const char *next = *at; *next && !is_digit(*next) && !strchr(" -/.,", *next); length++) {
        if (*next & 0x80 && cell_skip(&next, NO_BREAK_SPACES)) break;
        if (!(*next & 0x80) && !cell_letters(next, 1).text[0]) return false;
        next++;
    }
    CellText letters = cell_letters(*at, length);
    *at += length;
    if (cell_matches(&letters, FILLERS, MATCH_WHOLE)) return true;
    for (int i = 0; i < COUNT_OF(months) && fields->count < 2; i++) {
        if (!cell_matches(&letters, months[i], MATCH_WHOLE)) continue;
        fields->values[fields->count++] = i + 1;
        return true;
    }
    return false;
}

static bool read_fields(const char *at, Fields *fields) {
    while (*at) {
        int digits = count_digits(at);
        if (digits > 0 && (fields->count == 3 || at[digits] == ':')) {
            if (fields->timed || !take_clock(&at, &fields->clock)) return false;
            fields->timed = true;
        } else if (digits >= 6 && fields->count == 0) {
            if (!take_joined_fields(&at, digits, fields)) return false;
        } else if (digits > 0) {
            if (digits == 3 || digits > 4) return false;
            take_field(&at, digits, fields);
        } else if (strchr(" -/.,_", *at) && (fields->count > 0 || *at != '-')) {
            at++;
        } else if (!(*at & 0x80 && cell_skip(&at, NO_BREAK_SPACES)) && !take_word(&at, fields)) {
            return false;
        }
    }
    return fields->count == 3;
}

static bool read_calendar(const char *cell, DateSpelling order, int near_year, Moment *moment) {
    Fields fields = {.clock.midnight = true};
    if (!read_fields(cell, &fields)) return false;
    const int *digits = fields.digits, *values = fields.values;
    if (digits[0] == 4) order = DATES_YMD;
    else if (digits[0] == 0) order = DATES_MDY;
    else if (digits[1] == 0 && (order == DATES_MDY || digits[2] == 4)) order = DATES_DMY;
    int y = order == DATES_YMD ? 0 : 2, m = order != DATES_MDY, d = 3 - y - m;
    moment->spelling = order;
    moment->short_year = digits[y] == 2;
    moment->needs_order = digits[0] % 4 != 0 && (digits[1] != 0 || moment->short_year);
    moment->has_clock = !fields.clock.midnight;
    int year = values[y], earliest = near_year - 50;
    if (moment->short_year) year = earliest + (year + 100 - earliest % 100) % 100;
    moment->year = year;
    if (year < FIRST_YEAR || year > LAST_YEAR || digits[d] == 0 || values[m] < 1 || values[m] > 12)
        return false;
    struct tm date = {.tm_year = year - 1900, .tm_mon = values[m] - 1, .tm_mday = values[d]};
    moment->time = (int64_t)timegm(&date) * SECOND + fields.clock.time;
    return date.tm_mday == values[d] && date.tm_mon == values[m] - 1; // timegm carries 30 February
}

static bool read_count(const char *cell, DateSpelling spelling, Moment *moment) {
    double count;
    if (!cell_number(cell, '.', false, &count) && !cell_number(cell, ',', false, &count))
        return false;
    // A spreadsheet shows, and saves, 1609459200000 as 1.60946E+12.
    size_t mantissa = strcspn(cell, "Ee");
    if (cell[mantissa] && mantissa <= strlen("1.60946")) return false;
    if (spelling == DATES_SERIAL) {
        if (count < 1e4 || count >= 1e5) return false;
        moment->time = llround((count - SERIAL_OF_1970) * DAY / SECOND) * SECOND;
        moment->has_clock = moment->time % DAY != 0;
        return true;
    }
    double size = fabs(count);
    if (spelling == DATES_EPOCH && size < 1e8) return false;
    int unit = spelling == DATES_EPOCH ? (size >= 1e10) + (size >= 1e14) + (size >= 1e17)
                                       : (int)spelling - DATES_SECONDS;
    static const double per_millisecond[] = {1e-3, 1, 1e3, 1e6};
    double time = count / per_millisecond[unit], year = 1970 + time / (365.2425 * DAY);
    if (year < FIRST_YEAR || year >= LAST_YEAR + 1) return false;
    moment->time = llround(time);
    moment->has_clock = moment->time % DAY != 0;
    return true;
}

bool cell_moment(const char *cell, DateSpelling spelling, int near_year, Moment *moment) {
    *moment = (Moment){.spelling = spelling};
    return spelling <= DATES_MDY ? read_calendar(cell, spelling, near_year, moment)
                                 : read_count(cell, spelling, moment);
}

DateSpelling cell_date_spelling(const char *cell) {
    if (count_digits(cell) <= 6 && cell_is_number(cell)) return DATES_COUNT;
    Moment moment;
    for (DateSpelling spelling = DATES_YMD; spelling <= DATES_EPOCH; spelling++)
        if (cell_moment(cell, spelling, NEAR_YEAR, &moment)) return spelling;
    return DATES_COUNT;
}

TimeText prices_time_text(int64_t time) {
    int milliseconds = (int)((time % SECOND + SECOND) % SECOND);
    time_t seconds = (time - milliseconds) / SECOND;
    struct tm date = {0};
    gmtime_r(&seconds, &date);
    TimeText result = {""};
    size_t used = strftime(result.text, sizeof result.text, "%Y-%m-%dT%H:%M:%S", &date);
    snprintf(result.text + used, sizeof result.text - used, milliseconds ? ".%03dZ" : "Z",
             milliseconds);
    return result;
}
