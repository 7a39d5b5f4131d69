// libyaml reports where it gave up. These functions look for the typo that caused it.
#include "base/config_yaml.h"

#include <ctype.h>
#include <string.h>

#include "base/common.h"

// A line ends with LF, CR LF or CR.
static bool ends_line(const ConfigSource *source, size_t at) {
    bool goes_on = at + 1 < source->size && source->text[at + 1] == '\n';
    return source->text[at] == '\n' || (source->text[at] == '\r' && !goes_on);
}

static void copy_line(const ConfigSource *source, size_t line, char *copy, size_t capacity) {
    size_t at = 0, length = 0;
    if (source->size >= 3 && memcmp(source->text, "\xef\xbb\xbf", 3) == 0) at = 3;
    for (; at < source->size && line > 1; at++) line -= ends_line(source, at);
    for (; at < source->size && length + 1 < capacity && !strchr("\r\n", source->text[at]); at++)
        copy[length++] = source->text[at];
    copy[length] = '\0';
}

const char *config_hint(const ConfigSource *source, size_t line) {
    char text[256] = "";
    copy_line(source, line, text, sizeof text);
    const char *start = text + strspn(text, " "), *end = start;
    if (*start == '\t') return "it is indented with a tab; use spaces";
    if (strncmp(start, "//", 2) == 0 || strstr(start, " //"))
        return "a comment starts with '#', not '//'";
    if (strncmp(start, "```", 3) == 0) return "remove the ``` lines, which belong to Markdown";
    if (strstr(start, "\xc2\xa0")) return "it has a no-break space; retype it as a plain one";
    while (isalnum((unsigned char)*end) || *end == '_' || *end == '-') end++;
    if (end == start) return NULL;
    end += strspn(end, " ");
    if (*end == '=') return "write 'key: value', with a colon in place of '='";
    if (isalpha((unsigned char)text[0]) && !strchr(text, ':'))
        return "a line needs 'key: value', or a '#' before a comment";
    if (*end != ':') return NULL;
    if (!strchr(" \t", end[1])) return "put a space after the colon";
    end += 1 + strspn(end + 1, " \t");
    if (*end == '"' && strchr(end, '\\')) return "put text with backslashes in single quotes";
    if (!strchr("\"'[{#", *end) && strstr(end, ": ")) return "put a value that has ': ' in quotes";
    return NULL;
}

size_t config_explain(const ConfigSource *source, const yaml_parser_t *parser,
                      size_t last_scalar_line, Error *error) {
    const char *problem = parser->problem ? parser->problem : "out of memory";
    size_t line = parser->problem_mark.line + 1;
    if (parser->error == YAML_READER_ERROR) {
        for (size_t at = 0; at < MIN(parser->problem_offset, source->size); at++)
            line += ends_line(source, at);
        error_set(error, ERROR_INPUT,
                  "%s: line %zu: this is not text (%s); save it as YAML or JSON in UTF-8",
                  source->name, line, problem);
        return line;
    }

    size_t start = parser->context ? parser->context_mark.line + 1 : line;
    // A key without its colon, or a quote left open, is noticed only on a later line.
    if (strstr(problem, "expected ':'") || strstr(problem, "end of stream")) line = start;
    bool misplaced_colon = strstr(problem, "mapping values");
    const char *hint = config_hint(source, line);
    // Unquoted text runs on over lines, up to a colon that it cannot have.
    bool ran_on = misplaced_colon || strstr(problem, "expected ','");
    if (!hint && ran_on && (hint = config_hint(source, last_scalar_line))) line = last_scalar_line;
    if (!hint && (misplaced_colon || strstr(problem, "expected key")))
        hint = "check that the line is indented like its neighbours";

    char context[128] = "";
    if (parser->context)
        snprintf(context, sizeof context, " %s that starts on line %zu", parser->context, start);
    if (hint)
        error_set(error, ERROR_INPUT, "%s: line %zu: %s (%s)", source->name, line, hint, problem);
    else error_set(error, ERROR_INPUT, "%s: line %zu: %s%s", source->name, line, problem, context);
    return line;
}
