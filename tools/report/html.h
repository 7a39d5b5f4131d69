// Markup into which any text can be put.
#ifndef TOOLS_REPORT_HTML_H
#define TOOLS_REPORT_HTML_H

#include <stdio.h>

#include "base/text.h"

// The format is markup, and knows %s, %d and %%. Every string is escaped, so it stays text both
// between tags and inside a quoted attribute.
void html(FILE *out, const char *format, ...) PRINTF_LIKE(2);

// A setting: a string as it is, anything else as JSON, and a dash for NULL. A long one is cut.
void html_value(FILE *out, const json_t *value);

// As one word of a shell's command.
void html_shell_word(FILE *out, const char *word);

// These give a dash for NaN.
ShortText html_number(double value);    // in four digits, or all those before the point
ShortText html_count(double count);     // "12.3K"
ShortText html_seconds(double seconds); // "0.25 s", "12:30"

#endif
