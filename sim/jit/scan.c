// A small C tokeniser, and the collection of a source's names.
#include "sim/jit/scan.h"

#include <string.h>

// Stops at the end of a directive.
static void skip_space(Scanner *s) {
    for (;;) {
        const char *at = s->at;
        if (at[0] == '\\' && at[1] == '\n') {
            s->at += 2;
        } else if (at[0] == '/' && at[1] == '*') {
            const char *end = strstr(at + 2, "*/");
            s->at = end ? end + 2 : at + strlen(at);
        } else if (at[0] == '/' && at[1] == '/') {
            while (*s->at && (*s->at != '\n' || s->at[-1] == '\\')) s->at++;
        } else if (at[0] && strchr(s->in_directive ? " \t\f\v" : " \t\f\v\n", at[0])) {
            s->within_line &= *s->at++ != '\n';
        } else {
            return;
        }
    }
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static bool is_letter(char c) {
    return c == '_' || c == '$' || (c & 0x80) || ((c | 32) >= 'a' && (c | 32) <= 'z');
}

Token scan_token(Scanner *s) {
    skip_space(s);
    const char *begin = s->at, *end = begin + 1;
    if (!*begin || *begin == '\n') {
        TokenKind kind = s->in_directive ? TOKEN_LINE_END : TOKEN_END;
        s->in_directive = false;
        return (Token){kind, begin, 0};
    }
    TokenKind kind = TOKEN_MARK;
    if (*begin == '#' && !s->within_line) {
        kind = TOKEN_DIRECTIVE;
        s->in_directive = true;
    } else if (*begin == '"' || *begin == '\'') {
        kind = TOKEN_TEXT;
        while (*end && *end != '\n' && *end != *begin) end += 1 + (*end == '\\' && end[1]);
        end += *end == *begin;
    } else if (is_letter(*begin) || is_digit(*begin)) {
        kind = is_digit(*begin) ? TOKEN_TEXT : TOKEN_WORD;
        while (is_letter(*end) || is_digit(*end) || (kind == TOKEN_TEXT && *end == '.')) end++;
    }
    s->at = end;
    s->within_line = true;
    return (Token){kind, begin, (int)(end - begin)};
}

bool token_is(Token token, const char *text) {
    return strlen(text) == (size_t)token.length &&
           memcmp(token.text, text, (size_t)token.length) == 0;
}

static void add(json_t *set, Token token) {
    if (token.kind == TOKEN_WORD)
        json_object_setn(set, token.text, (size_t)token.length, json_null());
}

static void note_call(Names *names, Token before, Token name, Token next) {
    bool member = token_is(before, ".") || (token_is(before, ">") && before.text[-1] == '-');
    if (token_is(next, "(") && !member) add(names->called, name);
}

static void read_directive(Scanner *scanner, Names *names) {
    bool defines = token_is(scan_token(scanner), "define");
    Token last = {0}, before_last = {0};
    for (Token token; (token = scan_token(scanner)).kind != TOKEN_LINE_END; defines = false) {
        add(names->words, token);
        if (defines) add(names->macros, token);
        note_call(names, before_last, last, token);
        before_last = last;
        last = token;
    }
}

// Where the scan is, outside directives.
typedef struct {
    Token last, before_last;
    int depth;        // of brackets of any kind
    int enum_depth;   // inside the braces of an enumeration, or 0
    bool initialiser; // after an = at file scope
    bool after_enum;  // and before its brace
} Position;

// Decides from the punctuation mark after a name whether the name is being declared.
static void note_mark(Position *p, const Scanner *rest, char mark, Names *names) {
    Scanner ahead = *rest;
    bool pointer = mark == '(' && token_is(scan_token(&ahead), "*");
    bool outside = p->depth == 0 && !p->initialiser;
    bool tag =
        mark == '{' && (token_is(p->before_last, "struct") || token_is(p->before_last, "union") ||
                        token_is(p->before_last, "enum"));
    bool enumerator = p->enum_depth && p->depth == p->enum_depth &&
                      (token_is(p->before_last, "{") || token_is(p->before_last, ","));
    if (tag || enumerator || (outside && !pointer && strchr("(;,=[", mark)))
        add(names->declared, p->last);

    if (strchr("([{", mark)) p->depth++;
    if (strchr(")]}", mark) && p->depth > 0) p->depth--;
    if (mark == '{' && p->after_enum) p->enum_depth = p->depth;
    if (p->depth < p->enum_depth) p->enum_depth = 0;
    if (p->depth == 0 && strchr("=,;", mark)) p->initialiser = mark == '=';
    p->after_enum = false;
}

void names_add(Names *names, const char *text) {
    Scanner scanner = {.at = text};
    Position position = {0};
    for (Token token; (token = scan_token(&scanner)).kind != TOKEN_END;) {
        if (token.kind == TOKEN_DIRECTIVE) {
            read_directive(&scanner, names);
            continue;
        }
        add(names->words, token);
        note_call(names, position.before_last, position.last, token);
        position.after_enum |= token_is(token, "enum");
        if (token.kind == TOKEN_MARK) note_mark(&position, &scanner, token.text[0], names);
        position.before_last = position.last;
        position.last = token;
    }
}

Names names_create(void) {
    return (Names){.words = json_object(),
                   .called = json_object(),
                   .macros = json_object(),
                   .declared = json_object()};
}

void names_release(Names *names) {
    json_decref(names->words);
    json_decref(names->called);
    json_decref(names->macros);
    json_decref(names->declared);
}
