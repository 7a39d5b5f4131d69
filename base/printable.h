// Text from files, on its way to a terminal.
#ifndef BASE_PRINTABLE_H
#define BASE_PRINTABLE_H

#include <stdio.h>

#include "base/error.h"

// As fprintf, but control characters other than line feeds and tabs are spelt out, as in \x1b.
void printable_print(FILE *stream, const char *format, ...) PRINTF_LIKE(2);

#endif
