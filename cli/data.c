#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "base/common.h"
#include "base/text.h"
#include "cli/cli.h"
#include "sim/prices/prices.h"

enum { BARS_AT_EACH_END = 3 };

// The values are text, and are taken as they are typed.
static bool read_format(const Arguments *a, PriceFormat *format, Error *error) {
    const char *const keys[] = {"columns", "date_format", "decimal", "splits", "symbol"};
    const char **values[] = {&format->columns, &format->date_format, &format->decimal,
                             &format->splits, &format->symbol};
    for (int i = 0; i < a->assignments.count; i++) {
        const char *item = a->assignments.items[i];
        if (strncmp(item, "env_kwargs.", 11) == 0) item += 11;
        char key[64];
        snprintf(key, sizeof key, "%.*s", (int)strcspn(item, "="), item);
        Suggestion suggestion = {.typed = key};
        int k = 0;
        for (; k < COUNT_OF(keys) && strcmp(key, keys[k]) != 0; k++)
            suggestion_offer(&suggestion, keys[k]);
        if (k == COUNT_OF(keys))
            return FAIL_INPUT(error, "unknown option '%s'%s", key,
                              suggestion.best
                                  ? suggestion_text(&suggestion).text
                                  : "; there are columns, date_format, decimal, splits and symbol");
        *values[k] = item + strlen(key) + 1;
    }
    return true;
}

// Times are in milliseconds.
typedef struct {
    int64_t interval; // the median step; 0 with a single bar
    int64_t gaps; // steps of more than one and a half intervals, which months of 31 days are not
    int64_t longest_gap, longest_gap_after;
    int64_t zero_volumes;
} Rhythm;

static int64_t step_after(const Bar *bar) { return bar[1].time - bar->time; }

// By bisection, which takes no copy of the steps.
static int64_t median_step(const Prices *prices) {
    int64_t steps = prices->count - 1, low = INT64_MAX, high = 0;
    for (int64_t i = 0; i < steps; i++) {
        low = MIN(low, step_after(&prices->bars[i]));
        high = MAX(high, step_after(&prices->bars[i]));
    }
    while (low < high) {
        int64_t middle = low + (high - low) / 2, within = 0, below = low, above = high;
        for (int64_t i = 0; i < steps; i++) {
            int64_t step = step_after(&prices->bars[i]);
            within += step <= middle;
            if (step <= middle) below = MAX(below, step);
            else above = MIN(above, step);
        }
        if (2 * within >= steps) high = below;
        else low = above;
    }
    return high;
}

static Rhythm rhythm_of(const Prices *prices) {
    Rhythm rhythm = {.interval = median_step(prices)};
    for (int64_t i = 0; i < prices->count; i++) {
        const Bar *bar = &prices->bars[i];
        rhythm.zero_volumes += bar->volume == 0;
        if (i + 1 == prices->count || 2 * step_after(bar) <= 3 * rhythm.interval) continue;
        rhythm.gaps++;
        if (step_after(bar) <= rhythm.longest_gap) continue;
        rhythm.longest_gap = step_after(bar);
        rhythm.longest_gap_after = bar->time;
    }
    return rhythm;
}

// In the largest unit that divides it.
static ShortText span_text(int64_t span) {
    static const struct {
        const char *name;
        int64_t size;
    } units[] = {{"day", 86400000},
                 {"hour", 3600000},
                 {"minute", 60000},
                 {"second", 1000},
                 {"millisecond", 1}};
    int unit = 0;
    while (span % units[unit].size != 0) unit++;
    ShortText result;
    snprintf(result.text, sizeof result.text, "%lld %s%s", (long long)(span / units[unit].size),
             units[unit].name, span == units[unit].size ? "" : "s");
    return result;
}

static const char *mark_name(char mark) {
    static const char marks[] = ",;\t| .";
    static const char *const names[] = {"comma", "semicolon", "tab", "bar", "space", "point"};
    return names[strchr(marks, mark) - marks];
}

static void print_summary(FILE *stream, const Prices *prices) {
    const PriceLayout *layout = &prices->layout;
    Rhythm rhythm = rhythm_of(prices);
    fprintf(stream, "separator    %s\ndecimal      %s\ndate_format  %s: '%s' is %s\n",
            mark_name(layout->separator), mark_name(layout->decimal), layout->date_format,
            layout->date_example, prices_time_text(layout->example_time).text);
    if (layout->header_line)
        fprintf(stream, "header       line %lld\n", (long long)layout->header_line);
    else fprintf(stream, "header       none\n");
    for (PriceRole role = 0; role < ROLE_COUNT; role++) {
        const PriceColumn *column = &layout->columns[role];
        if (column->number)
            fprintf(stream, column->heading[0] ? "%-12s column %d (%s)\n" : "%-12s column %d%s\n",
                    prices_role_name(role), column->number, column->heading);
    }
    fprintf(stream, "order        %s\nbars         %lld, from %s to %s\n", layout->order,
            (long long)prices->count, prices_time_text(prices->bars[0].time).text,
            prices_time_text(prices->bars[prices->count - 1].time).text);
    if (rhythm.interval) fprintf(stream, "interval     %s\n", span_text(rhythm.interval).text);
    fprintf(stream, "gaps         %lld", (long long)rhythm.gaps);
    if (rhythm.gaps)
        fprintf(stream, ", the longest %s after %s", span_text(rhythm.longest_gap).text,
                prices_time_text(rhythm.longest_gap_after).text);
    fprintf(stream, "\nzero volume  %lld\nduplicates   %lld dropped\n",
            (long long)rhythm.zero_volumes, (long long)layout->duplicates);
}

// With as many digits as give the number back.
static void print_number(double number) {
    char text[32];
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (strtod(text, NULL) == number) break;
    }
    printf(",%s", text);
}

static void print_bars(const Prices *prices, bool only_ends) {
    puts("time,open,high,low,close,volume");
    for (int64_t i = 0; i < prices->count && !ferror(stdout); i++) {
        if (only_ends && i == BARS_AT_EACH_END && i < prices->count - BARS_AT_EACH_END) {
            puts("...");
            i = prices->count - BARS_AT_EACH_END;
        }
        const Bar *bar = &prices->bars[i];
        const double numbers[] = {bar->open, bar->high, bar->low, bar->close, bar->volume};
        fputs(prices_time_text(bar->time).text, stdout);
        for (int k = 0; k < COUNT_OF(numbers); k++) print_number(numbers[k]);
        putchar('\n');
    }
}

static json_t *bars_json(const Bar *bars, int64_t count) {
    json_t *list = json_array();
    for (const Bar *bar = bars; bar < bars + count; bar++)
        json_array_append_new(list,
                              json_pack("{s:s, s:f, s:f, s:f, s:f, s:f, s:f}", "time",
                                        prices_time_text(bar->time).text, "open", bar->open, "high",
                                        bar->high, "low", bar->low, "close", bar->close, "volume",
                                        bar->volume, "quote_volume", bar->quote_volume));
    return list;
}

static json_t *seconds_json(int64_t span) {
    return span ? json_real((double)span / 1000) : json_null();
}

static json_t *summary_json(const char *path, const Prices *prices) {
    const PriceLayout *layout = &prices->layout;
    Rhythm rhythm = rhythm_of(prices);
    json_t *tree = json_object(), *columns = json_object();
    for (PriceRole role = 0; role < ROLE_COUNT; role++) {
        const PriceColumn *column = &layout->columns[role];
        json_object_set_new(columns, prices_role_name(role),
                            column->number ? json_pack("{s:i, s:o}", "column", column->number,
                                                       "heading", text_json_string(column->heading))
                                           : json_null());
    }
    const Bar *end = prices->bars + prices->count;
    int64_t shown = MIN(prices->count, BARS_AT_EACH_END);
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {"file", text_json_string(path)},
        {"separator", json_string(mark_name(layout->separator))},
        {"decimal", json_string(mark_name(layout->decimal))},
        {"date_format", json_string(layout->date_format)},
        {"header_line", layout->header_line ? json_integer(layout->header_line) : json_null()},
        {"columns", columns},
        {"order", json_string(layout->order)},
        {"bars", json_integer(prices->count)},
        {"first", json_string(prices_time_text(prices->bars->time).text)},
        {"last", json_string(prices_time_text(end[-1].time).text)},
        {"interval_seconds", seconds_json(rhythm.interval)},
        {"gaps", json_integer(rhythm.gaps)},
        {"longest_gap_seconds", seconds_json(rhythm.longest_gap)},
        {"zero_volume_bars", json_integer(rhythm.zero_volumes)},
        {"duplicates", json_integer(layout->duplicates)},
        {"empty_rows", json_integer(layout->empty_rows)},
        {"warning", text_json_string(prices->warning.kind ? prices->warning.message : NULL)},
        {"head", bars_json(prices->bars, shown)},
        {"tail", bars_json(end - shown, shown)},
    };
    for (int i = 0; i < COUNT_OF(fields); i++)
        json_object_set_new(tree, fields[i].key, fields[i].value);
    return tree;
}

static int run_command(const Arguments *a, Error *error) {
    const char *path = strcmp(a->operands[0], "-") == 0 ? "/dev/stdin" : a->operands[0];
    PriceFormat format = {0};
    Prices prices;
    if (!read_format(a, &format, error) || !prices_read(&prices, path, format, error))
        return (int)error->kind;
    if (flag_text(a, "--json")) {
        print_json(summary_json(path, &prices));
    } else if (flag_text(a, "--summary")) {
        print_summary(stdout, &prices);
        putchar('\n');
        print_bars(&prices, true);
    } else {
        print_bars(&prices, false);
        if (fflush(stdout) == 0) print_summary(stderr, &prices);
    }
    cli_warn(&prices.warning);
    prices_release(&prices);
    return 0;
}

const Command data_command = {
    "data",
    "FILE [columns=NAMES] [date_format=ORDER] [decimal=MARK] [splits=RULE] [symbol=NAME]",
    "Print a file of prices as it was understood, as CSV",
    {{"--summary", NULL, "Print only how it was read, and its first and last bars"}},
    1,
    1,
    false,
    true,
    run_command};
