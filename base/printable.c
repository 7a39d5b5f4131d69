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
    char *shown = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&shown, &size); // one write, so that ranks' lines do not mix
    json_t *valid = text_json_string(text);
    for (const unsigned char *at = (const unsigned char *)json_string_value(valid);
         out && at && *at; at++) {
        bool c1 = at[0] == 0xc2 && at[1] < 0xa0; // U+0080 to U+009F
        if (c1) at++;
        if (c1 || *at == 0x7f || (*at < ' ' && *at != '\n' && *at != '\t'))
            fprintf(out, "\\x%02x", *at);
        else fputc(*at, out);
    }
    if (out && fclose(out) == 0) fputs(shown, stream);
    free(shown);
    json_decref(valid);
    free(text);
}
