// What check-env reads from a user's source after the preprocessor, where no macro or #if is left.
// It follows brackets and names, and knows no types.
#ifndef SIM_JIT_SYNTAX_H
#define SIM_JIT_SYNTAX_H

#include <stdio.h>

#include "base/error.h"
#include "sim/jit/scan.h"

typedef struct {
    Token token;
    Token file; // with its quotes
    int line;
    int partner; // of a bracket, the index of the other one; otherwise its own index
} PlacedToken;

// Empty tokens lie before the first and after the last, so that a few neighbours can be read.
typedef struct {
    const char *text; // borrowed
    PlacedToken *tokens;
    int count;
} Syntax;

typedef struct {
    char text[512]; // file:line
} Place;

bool syntax_open(Syntax *syntax, const char *preprocessed, Error *error);
void syntax_close(Syntax *syntax); // takes zeros

// Finds two calls that sample from one HlRng in an order that C leaves to the compiler.
bool syntax_find_unordered_draws(const Syntax *syntax, Place *place);
// Finds a use of this field through a pointer to Options, unless the source also assigns to it.
bool syntax_find_option_read(const Syntax *syntax, const char *field, Place *place);
// Writes the source with the additions that checked/interface.h declares: calls of
// hl_checked_member, and the table of fields.
void syntax_write_checked(const Syntax *syntax, FILE *out);

#endif
