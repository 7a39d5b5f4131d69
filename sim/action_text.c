#include "sim/action_text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/common.h"

#define SPACING " \t;|[]()\"'"

// Returns the count of numbers, or -1 with *bad at a word that is none.
static int parse_numbers(char *text, const char *separators, double *numbers, const char **bad) {
    int count = 0;
    for (char *word; (word = strsep(&text, separators));) {
        if (!word[0]) continue;
        char *comma = strchr(word, ','), *end;
        if (comma) *comma = '.';
        double number = strtod(word, &end);
        if (!strcasecmp(word, "true") || !strcasecmp(word, "false")) {
            number = !strcasecmp(word, "true");
        } else if (*end || !isfinite((float)number)) {
            *bad = word;
            return -1;
        }
        if (count < HL_MAX_ACTIONS) numbers[count] = number;
        count++;
    }
    return count;
}

static bool parse_action(const HlActionSpace *space, const char *line, HlAction *action,
                         Error *error) {
    char text[TABLE_LINE_BYTES];
    double numbers[HL_MAX_ACTIONS];
    const char *bad = NULL;
    snprintf(text, sizeof text, "%s", line);
    int count = parse_numbers(text, SPACING ",", numbers, &bad);
    if (count < 0)
        return FAIL_INPUT(
            error, "'%.60s' is not a finite number; correct it, or put '#' before a title", bad);
    // With too many numbers, the commas may be decimal ones.
    snprintf(text, sizeof text, "%s", line);
    if (count != space->count && (count < space->count || space->kind != HL_CONTINUOUS ||
                                  parse_numbers(text, SPACING, numbers, &bad) != space->count))
        return FAIL_INPUT(error,
                          "it has %d numbers, and an action has %d; write one action on each line, "
                          "or head its columns 'action'",
                          count, space->count);
    for (int j = 0; j < space->count; j++) {
        if (space->kind == HL_CONTINUOUS) action[j].value = (float)numbers[j];
        else if (numbers[j] == floor(numbers[j]) && numbers[j] >= 0 &&
                 numbers[j] < space->choices[j])
            action[j].choice = (int32_t)numbers[j];
        else
            return FAIL_INPUT(error, "action %g is not a whole number from 0 to %d", numbers[j],
                              space->choices[j] - 1);
    }
    return true;
}

static void read_heading(ActionReader *reader) {
    char *cells[TABLE_MAX_CELLS];
    reader->separator = table_separator(reader->lines.text);
    reader->columns = table_split(reader->lines.text, reader->separator, cells);
    for (int i = 0; i < MIN(reader->columns, TABLE_MAX_CELLS); i++)
        reader->holds_action[i] = strcasestr(cells[i], "action") != NULL;
}

// A row that is not shaped like the heading stays whole: the heading was a title.
static void keep_action_cells(ActionReader *reader) {
    char row[TABLE_LINE_BYTES], *cells[TABLE_MAX_CELLS], *kept = reader->lines.text;
    memcpy(row, kept, sizeof row);
    if (reader->columns < 2 || table_split(row, reader->separator, cells) != reader->columns)
        return;
    *kept = '\0';
    for (int i = 0; i < MIN(reader->columns, TABLE_MAX_CELLS); i++)
        if (reader->holds_action[i]) kept = stpcpy(stpcpy(kept, i ? " " : ""), cells[i]);
}

// A spreadsheet's #N/A or #DIV/0! stands where an action was meant.
static void drop_comment(char *text) {
    char *hash = strchr(text, '#');
    if (!hash) return;
    size_t length = strspn(hash + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
    if (strncmp(hash, "#N/A", 4) != 0 && !(length > 0 && hash[1 + length] == '!')) *hash = '\0';
}

ReadResult action_read(ActionReader *reader, HlAction *action, Error *error) {
    char *text = reader->lines.text;
    ReadResult result;
    while ((result = table_read_line(&reader->lines, error)) == READ_ONE) {
        drop_comment(text);
        if (!text[strspn(text, SPACING ",")]) continue;
        if (reader->actions == 0 && strcasestr(text, "action")) {
            read_heading(reader);
            continue;
        }
        keep_action_cells(reader);
        reader->actions++;
        if (parse_action(reader->space, text, action, error)) return READ_ONE;
        table_fail_at(&reader->lines, error);
        return READ_FAILED;
    }
    return result;
}
