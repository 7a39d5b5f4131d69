#include "sim/action_text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SPACING " \t\r;|[]()\"'"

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
    char text[ACTION_LINE_BYTES];
    double numbers[HL_MAX_ACTIONS];
    const char *bad = NULL;
    snprintf(text, sizeof text, "%s", line);
    int count = parse_numbers(text, SPACING ",", numbers, &bad);
    if (count < 0)
        return FAIL_INPUT(
            error, "'%.60s' is not a finite number; a title or a comment starts with '#'", bad);
    // With too many numbers, the commas may be decimal ones.
    snprintf(text, sizeof text, "%s", line);
    if (count != space->count && (count < space->count || space->kind != HL_CONTINUOUS ||
                                  parse_numbers(text, SPACING, numbers, &bad) != space->count))
        return FAIL_INPUT(error,
                          "it has %d numbers, and an action has %d; write one action on each line",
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

// A line ends at LF, CR or both. Returns false at the end of the file.
static bool read_line(ActionReader *reader, char *line, const char **problem) {
    size_t length = 0;
    int c;
    while ((c = getc(reader->file)) != EOF && c != '\n' && c != '\r') {
        if (c == 0) *problem = "it holds zero bytes; save the file as UTF-8 text";
        if (length + 1 == ACTION_LINE_BYTES) *problem = "it is longer than 8191 bytes";
        if (*problem) break;
        line[length++] = (char)c;
    }
    if (c == '\r' && (c = getc(reader->file)) != '\n') ungetc(c, reader->file);
    line[length] = '\0';
    reader->line++;
    return c != EOF || length > 0;
}

ActionResult action_read(ActionReader *reader, HlAction *action, Error *error) {
    char line[ACTION_LINE_BYTES];
    const char *problem = NULL;
    while (read_line(reader, line, &problem)) {
        line[strcspn(line, "#")] = '\0';
        const char *text = line + (strncmp(line, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
        bool heading = reader->actions == 0 && strcasestr(text, "action");
        if (!problem && (heading || !text[strspn(text, SPACING ",")])) continue;
        if (problem) {
            error_set(error, ERROR_INPUT, "%s", problem);
        } else if (parse_action(reader->space, text, action, error)) {
            reader->actions++;
            return ACTION_READ;
        }
        error_prefix(error, "%s: line %lld", reader->name, (long long)reader->line);
        return ACTION_FAILED;
    }
    if (!ferror(reader->file)) return ACTION_END;
    error_set(error, ERROR_INPUT, "cannot read %s: %s", reader->name, strerror(errno));
    return ACTION_FAILED;
}
