#include "base/printable.h"

#include <stdarg.h>
#include <stdlib.h>

#include "base/text.h"

void printable_print(FILE *stream, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) return;
    size_t size = 4 * (size_t)length + 1;
    char *shown = malloc(size);
    json_t *valid = text_json_string(text);
    if (shown && json_is_string(valid)) {
        printable_copy(shown, size, json_string_value(valid));
        fputs(shown, stream); // one write, so that ranks' lines do not mix
    }
    free(shown);
    json_decref(valid);
    free(text);
}
