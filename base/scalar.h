// What unquoted text stands for. Each function returns a new reference, or NULL if it is not that.
#ifndef BASE_SCALAR_H
#define BASE_SCALAR_H

#include <jansson.h>

// A finite decimal number, with '_' allowed between digits. It is an integer if it is written as
// one and fits 64 bits.
json_t *scalar_number(const char *text);

// true, yes and on, or false, no and off, in any letter case.
json_t *scalar_boolean(const char *text);

// Nothing at all, ~, null or None, in any letter case.
json_t *scalar_null(const char *text);

// A number, a boolean or null, or else a string. Digits after a leading zero (007) stay a string.
json_t *scalar_plain(const char *text);

#endif
