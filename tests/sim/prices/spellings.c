// The same bars, written in seeded spellings by strftime and printf, and then damaged at random.
#include <ctype.h>
#include <stdlib.h>
#include <time.h>

#include "hotloop/random.h"
#include "tests/sim/prices/support.h"

enum { BARS = 24, FIELDS = 5, MOST_BYTES = 1 << 14, SEEDS = 300 };

#define PICK(rng, array) ((array)[hl_rng_below(rng, COUNT_OF(array))])

static bool chance(HlRng *rng, int one_in) { return hl_rng_below(rng, one_in) == 0; }

static void shuffle(HlRng *rng, int *items, int count) {
    for (int i = count - 1; i > 0; i--) {
        int j = hl_rng_below(rng, i + 1), item = items[i];
        items[i] = items[j], items[j] = item;
    }
}

typedef struct {
    time_t time;
    int32_t cents[FIELDS]; // open, high, low, close and volume
} Truth;

// The bars span more than a month, so some day is past the twelfth.
static void draw_bars(HlRng *rng, Truth *bars) {
    time_t time = 60 * (time_t)(7000000 + hl_rng_below(rng, 25000000)); // 1983 to 2030
    int32_t close = 20000 << hl_rng_below(rng, 14);
    for (Truth *bar = bars; bar < bars + BARS; bar++) {
        int32_t open = close + hl_rng_below(rng, 5) - 2;
        close = open + hl_rng_below(rng, open / 25) - open / 50;
        time += 60 * (time_t)(2000 + hl_rng_below(rng, 2000));
        *bar = (Truth){time,
                       {open, MAX(open, close) + 1 + hl_rng_below(rng, 90),
                        MIN(open, close) - 1 - hl_rng_below(rng, 90), close,
                        chance(rng, 8) ? 0 : hl_rng_below(rng, 2000000000)}};
    }
}

typedef struct {
    const char *separator, *line_end, *date, *clock, *group, *padding;
    char decimal;
    bool quotes, header, clock_apart;
    int offset;        // in minutes; 0 writes none
    int order[FIELDS]; // of the columns
} Spelling;

static Spelling draw_spelling(HlRng *rng) {
    static const char *const separators[] = {",", ";", "\t", "|", ", "};
    static const char *const line_ends[] = {"\n", "\r\n", "\r"}, *const paddings[] = {"", "", " "};
    static const char *const groups[] = {"", "", ".", " ", "'", "\xc2\xa0"};
    // Without a '%', what follows the seconds since 1970.
    static const char *const dates[] = {"%Y-%m-%d", "%Y/%-m/%-d", "%Y.%m.%d",   "%Y%m%d",
                                        "%d/%m/%Y", "%-m/%-d/%Y", "%d.%m.%y",   "%m/%d/%y",
                                        "%y-%m-%d", "%d-%^b-%y",  "%b %-d, %Y", "%a, %d %B %Y",
                                        "",         ".0",         "000",        "000000000"};
    static const char *const clocks[] = {"%H:%M",    "%-H:%M:%S", "%H:%M:%S.000",
                                         "%I:%M %p", "%-I:%M%P",  "%H%M%S"};
    Spelling s = {.order = {0, 1, 2, 3, 4}};
    s.separator = PICK(rng, separators), s.line_end = PICK(rng, line_ends);
    s.date = PICK(rng, dates), s.clock = PICK(rng, clocks);
    s.group = PICK(rng, groups), s.padding = PICK(rng, paddings);
    s.decimal = chance(rng, 2) ? ',' : '.';
    if (s.group[0] == s.decimal) s.group = ",";
    s.quotes = chance(rng, 4), s.header = !chance(rng, 3);
    bool calendar = s.date[0] == '%', colons = strchr(s.clock, ':') != NULL;
    s.clock_apart = calendar && (s.header || colons) && chance(rng, 3);
    s.offset = calendar && colons && chance(rng, 3) ? 30 * (hl_rng_below(rng, 48) - 22) : 0;
    if (s.header) shuffle(rng, s.order, FIELDS);
    return s;
}

static void put_cell(FILE *file, const Spelling *s, const char *cell, bool first) {
    const char *quote = s->quotes || strchr(cell, s->separator[0]) ? "\"" : "";
    fprintf(file, "%s%s%s%s%s", first ? "" : s->separator, quote, cell, quote, s->padding);
}

static void put_number(FILE *file, const Spelling *s, int32_t cents) {
    char digits[16], cell[48], *end = cell;
    for (int i = 0, count = sprintf(digits, "%d", cents / 100); i < count; i++)
        end += sprintf(end, "%s%c", i > 0 && (count - i) % 3 == 0 ? s->group : "", digits[i]);
    if (cents % 100) sprintf(end, "%c%02d", s->decimal, cents % 100);
    put_cell(file, s, cell, false);
}

static void put_row(FILE *file, const Spelling *s, const Truth *bar) {
    char date[64], clock[32], both[128];
    time_t local = bar->time + 60 * s->offset;
    struct tm parts;
    gmtime_r(&local, &parts);
    strftime(date, sizeof date, s->date, &parts);
    size_t used = strftime(clock, sizeof clock, s->clock, &parts);
    if (s->offset)
        snprintf(clock + used, sizeof clock - used, "%c%02d:%02d", s->offset < 0 ? '-' : '+',
                 abs(s->offset) / 60, abs(s->offset) % 60);
    if (s->date[0] == '%') snprintf(both, sizeof both, "%s %s", date, clock);
    else snprintf(both, sizeof both, "%lld%s", (long long)bar->time, s->date);
    put_cell(file, s, s->clock_apart ? date : both, true);
    if (s->clock_apart) put_cell(file, s, clock, false);
    for (int i = 0; i < FIELDS; i++) put_number(file, s, bar->cents[s->order[i]]);
    fputs(s->line_end, file);
}

static void put_header(FILE *file, const Spelling *s, HlRng *rng) {
    static const char *const names[] = {"Date", "Time", "Open", "High", "Low", "Close", "Volume"};
    static const char *const frames[][2] = {{"", ""}, {"<", ">"}, {"", " (USD)"}};
    const char *const *frame = PICK(rng, frames);
    int letter_case = hl_rng_below(rng, 3);
    for (int i = 0; i < COUNT_OF(names); i++) {
        if (i == 1 && !s->clock_apart) continue;
        char cell[32];
        snprintf(cell, sizeof cell, "%s%s%s", frame[0], names[i < 2 ? i : 2 + s->order[i - 2]],
                 frame[1]);
        for (char *at = cell; *at && letter_case; at++)
            *at = (char)(letter_case == 1 ? tolower(*at) : toupper(*at));
        put_cell(file, s, cell, i == 0);
    }
    fputs(s->line_end, file);
}

// Returns the size of the text.
static size_t write_file(HlRng *rng, Truth *bars, char *text) {
    static const char *const titles[] = {"",
                                         "",
                                         "\xef\xbb\xbf",
                                         "Prices of 2024, open and close\n",
                                         "Exported;2024-01-31\nRows;24\n\n",
                                         "# 1 hour\n"};
    draw_bars(rng, bars);
    Spelling s = draw_spelling(rng);
    FILE *file = fmemopen(text, MOST_BYTES, "w");
    fputs(PICK(rng, titles), file);
    if (s.header) put_header(file, &s, rng);
    int rows[BARS], kind = hl_rng_below(rng, 3);
    for (int i = 0; i < BARS; i++) rows[i] = kind == 0 ? i : BARS - 1 - i;
    if (kind == 2) shuffle(rng, rows, BARS);
    for (int i = 0; i < BARS; i++) {
        put_row(file, &s, &bars[rows[i]]);
        if (chance(rng, 20)) put_row(file, &s, &bars[hl_rng_below(rng, BARS)]);
        if (chance(rng, 20)) fprintf(file, "%s%s", chance(rng, 2) ? ";;;" : "", s.line_end);
    }
    size_t size = (size_t)ftell(file);
    fclose(file);
    return size;
}

static bool is_truth(const Prices *prices, const Truth *bars) {
    bool same = prices->count == BARS && (prices->warning.kind != ERROR_NONE) ==
                                             (strcmp(prices->layout.order, "out of order") == 0);
    for (int i = 0; same && i < BARS; i++) {
        const Bar *bar = &prices->bars[i];
        const double values[] = {bar->open, bar->high, bar->low, bar->close, bar->volume};
        same = bar->time == 1000 * (int64_t)bars[i].time;
        for (int k = 0; k < FIELDS; k++) same &= values[k] == bars[i].cents[k] / 100.0;
    }
    return same;
}

TEST(every_spelling_gives_the_same_bars) {
    char *text = test_allocate(t, MOST_BYTES);
    for (int seed = 0; seed < SEEDS; seed++) {
        HlRng rng = hl_rng((uint64_t)seed, 0, 0, 0);
        Truth bars[BARS];
        write_file(&rng, bars, text);
        const Prices *prices = read_prices(t, text, NO_OPTIONS);
        CHECK_THAT(prices && is_truth(prices, bars), "seed %d: %s\n%s", seed,
                   prices ? "other bars" : t->error.message, text);
    }
}

static size_t damage(HlRng *rng, char *text, size_t size) {
    static const char bytes[] = ",;\t \"\n\r.-+:/0139eEkTPM%$\xc2\xa0\xff";
    size_t at = (size_t)hl_rng_below(rng, (int32_t)(chance(rng, 2) ? MIN(size, 160) : size));
    size_t span = (size_t)hl_rng_below(rng, (int32_t)MIN(size - at, 12));
    switch (hl_rng_below(rng, 4)) {
    case 0: text[at] = PICK(rng, bytes); return size;
    case 1: memmove(text + at, text + at + span, size - at - span); return size - span;
    case 2: memmove(text + at + span, text + at, size - at); return size + span;
    default: return chance(rng, 4) ? at + 1 : size;
    }
}

static bool is_sound(const Prices *prices) {
    bool sound = prices->count > 0;
    for (const Bar *bar = prices->bars; bar < prices->bars + prices->count; bar++)
        sound &= (bar == prices->bars || bar->time > bar[-1].time) && bar->open > 0 &&
                 bar->high > 0 && bar->low > 0 && bar->close > 0 && bar->volume >= 0 &&
                 bar->quote_volume >= 0 &&
                 isfinite(bar->open + bar->high + bar->low + bar->close + bar->volume +
                          bar->quote_volume);
    return sound;
}

TEST(a_damaged_file_gives_sound_bars_or_a_message) {
    char *text = test_allocate(t, MOST_BYTES);
    int accepted = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
        HlRng rng = hl_rng((uint64_t)seed, 1, 0, 0);
        Truth bars[BARS];
        size_t size = write_file(&rng, bars, text);
        for (int left = hl_rng_below(&rng, 3); left >= 0; left--) size = damage(&rng, text, size);
        Prices prices;
        Error error = {0};
        bool ok = prices_read(&prices, put_file(t, "p.csv", text, size), NO_OPTIONS, &error);
        bool sound =
            ok ? is_sound(&prices) : error.kind == ERROR_INPUT && strstr(error.message, "p.csv");
        accepted += ok;
        prices_release(&prices);
        CHECK_THAT(sound, "seed %d: %s", seed, error.message);
    }
    CHECK(accepted > SEEDS / 20 && accepted < SEEDS - SEEDS / 20);
}
