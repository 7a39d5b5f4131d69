// Reads C just well enough to find its directives and its names. It expands no macro.
#ifndef SIM_JIT_SCAN_H
#define SIM_JIT_SCAN_H

#include <jansson.h>
#include <stdbool.h>

typedef enum {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_TEXT,      // a string with its quotes, a character or a number
    TOKEN_MARK,      // one character of any other kind
    TOKEN_DIRECTIVE, // the # that starts one
    TOKEN_LINE_END   // of a directive; it is empty
} TokenKind;

typedef struct {
    TokenKind kind;
    const char *text;
    int length;
} Token;

// Starts as the text and zeros.
typedef struct {
    const char *at;
    bool within_line, in_directive;
} Scanner;

Token scan_token(Scanner *scanner);
bool token_is(Token token, const char *text);

// Sets of names, as the keys of objects.
typedef struct {
    json_t *words;    // every identifier
    json_t *called;   // followed by a parenthesis, and not members of a struct
    json_t *macros;   // defined by #define
    json_t *declared; // at file scope: types, tags, enumerators, functions and variables
} Names;

Names names_create(void);
void names_add(Names *names, const char *text);
void names_release(Names *names);

#endif
