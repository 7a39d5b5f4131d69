#include "tools/report/html.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define DASH "–"
enum { LONGEST_VALUE = 400 };

static void escape(FILE *out, const char *text) {
    json_t *valid = text_json_string(text);
    for (const char *at = json_string_value(valid); at && *at; at++) {
        if (strchr("&<>\"'", *at)) fprintf(out, "&#%d;", *at);
        else fputc((unsigned char)*at < ' ' || *at == 0x7f ? ' ' : *at, out);
    }
    json_decref(valid);
}

void html(FILE *out, const char *format, ...) {
    va_list values;
    va_start(values, format);
    for (const char *at = format; *at; at++) {
        if (*at != '%' || *++at == '%') fputc(*at, out);
        else if (*at == 'd') fprintf(out, "%d", va_arg(values, int));
        else escape(out, va_arg(values, const char *));
    }
    va_end(values);
}

void html_value(FILE *out, const json_t *value) {
    char *dump = json_dumps(value, JSON_ENCODE_ANY | JSON_FORMAT), kept[LONGEST_VALUE + 1];
    const char *text = json_is_string(value) ? json_string_value(value) : dump ? dump : DASH;
    bool cut = snprintf(kept, sizeof kept, "%s", text) > LONGEST_VALUE;
    html(out, "%s%s", kept, cut ? "…" : "");
    free(dump);
}

void html_shell_word(FILE *out, const char *word) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./-";
    const char *quote = word[strspn(word, plain)] ? "'" : "";
    html(out, "%s", quote);
    for (const char *at = word; *at;) {
        char *piece = strndup(at, strcspn(at, "'"));
        at += strcspn(at, "'");
        html(out, "%s%s", piece, *at ? "'\\''" : "");
        at += *at != '\0';
        free(piece);
    }
    html(out, "%s", quote);
}

ShortText html_number(double value) {
    ShortText result = {DASH};
    bool whole = fabs(value) >= 1000 && fabs(value) < 1e7;
    if (!isnan(value)) snprintf(result.text, sizeof result.text, whole ? "%.0f" : "%.4g", value);
    return result;
}

ShortText html_count(double count) {
    return fabs(count) < 1e15 ? text_count(count) : html_number(count);
}

ShortText html_seconds(double seconds) {
    ShortText result = {DASH};
    if (seconds >= 59.95) return text_duration(seconds);
    if (!isnan(seconds)) snprintf(result.text, sizeof result.text, "%.3g s", seconds);
    return result;
}
