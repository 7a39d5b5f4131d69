// A recursive-descent parser for Python's literals. Nothing is evaluated.
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/config_yaml.h"
#include "base/scalar.h"

typedef struct {
    const char *at;
    char *token; // large enough for the longest possible token
    Error *error;
} Cursor;

static bool expected(Cursor *cursor, const char *what) {
    if (!*cursor->at)
        return FAIL_INPUT(cursor->error, "expected %s, but the Python text ends", what);
    return FAIL_INPUT(cursor->error, "expected %s in the Python text at '%.40s'", what, cursor->at);
}

static char peek(Cursor *cursor) {
    while (isspace((unsigned char)*cursor->at)) cursor->at++;
    return *cursor->at;
}

static bool accept(Cursor *cursor, char mark) {
    if (peek(cursor) != mark) return false;
    cursor->at++;
    return true;
}

static bool starts_name(char c) { return isalpha((unsigned char)c) || c == '_'; }

// Takes letters, digits and `others` into the token.
static void take_word(Cursor *cursor, const char *others) {
    char *out = cursor->token;
    while (*cursor->at && (isalnum((unsigned char)*cursor->at) || strchr(others, *cursor->at)))
        *out++ = *cursor->at++;
    *out = '\0';
}

static bool parse_string(Cursor *cursor, json_t **value) {
    static const char escapes[] = "\\'\"nrt", meanings[] = "\\'\"\n\r\t";
    char quote = *cursor->at++, *out = cursor->token;
    for (; *cursor->at != quote; cursor->at++) {
        if (!*cursor->at) return expected(cursor, "a closing quote");
        if (*cursor->at != '\\') {
            *out++ = *cursor->at;
            continue;
        }
        const char *escape = cursor->at[1] ? strchr(escapes, cursor->at[1]) : NULL;
        if (!escape) return expected(cursor, "one of \\\\ \\' \\\" \\n \\r \\t");
        *out++ = meanings[escape - escapes];
        cursor->at++;
    }
    cursor->at++;
    *value = json_stringn(cursor->token, (size_t)(out - cursor->token));
    return *value || FAIL_INPUT(cursor->error, "a Python string is not UTF-8");
}

// `level` counts the collections around a value. The caller owns *value, even after a failure.
static bool parse_value(Cursor *cursor, int level, json_t **value);

static bool parse_key(Cursor *cursor, bool is_keyword, json_t **key) {
    char first = peek(cursor);
    if (!is_keyword)
        return (first == '\'' || first == '"' || expected(cursor, "a key in quotes")) &&
               parse_string(cursor, key) && (accept(cursor, ':') || expected(cursor, "':'"));
    if (!starts_name(first)) return expected(cursor, "name=value");
    take_word(cursor, "_");
    *key = json_string(cursor->token);
    return accept(cursor, '=') || expected(cursor, "'='");
}

static bool parse_member(Cursor *cursor, int level, char closer, json_t *collection) {
    json_t *key = NULL, *value = NULL;
    bool ok = json_is_array(collection) || parse_key(cursor, closer == ')', &key);
    const char *name = json_string_value(key);
    if (ok && name && json_object_get(collection, name))
        ok = FAIL_INPUT(cursor->error, "duplicate key '%.100s' in a Python dict", name);
    ok = ok && parse_value(cursor, level, &value);
    if (name) json_object_set_new(collection, name, value);
    else json_array_append_new(collection, value);
    json_decref(key);
    return ok;
}

// Fills the empty list or mapping in *value with what comes before `closer`.
static bool parse_members(Cursor *cursor, int level, char closer, json_t **value) {
    if (level >= CONFIG_MAX_DEPTH)
        return FAIL_INPUT(cursor->error, "the Python text is " CONFIG_TOO_DEEP, CONFIG_MAX_DEPTH);
    bool comma = true;
    while (!accept(cursor, closer)) {
        char marks[16];
        if (!comma) {
            snprintf(marks, sizeof marks, "',' or '%c'", closer);
            return expected(cursor, marks);
        }
        if (!parse_member(cursor, level + 1, closer, *value)) return false;
        comma = accept(cursor, ',');
    }
    if (closer == ')' && !comma && json_array_size(*value) == 1) { // (x) is x; (x,) is a tuple
        json_t *only = json_incref(json_array_get(*value, 0));
        json_decref(*value);
        *value = only;
    }
    return true;
}

static bool parse_name(Cursor *cursor, int level, json_t **value) {
    take_word(cursor, "_.");
    const char *name = cursor->token;
    if (accept(cursor, '(')) {
        if (strcmp(name, "dict") != 0)
            return FAIL_INPUT(cursor->error,
                              "cannot call %.60s(...): write its result as a Python literal", name);
        *value = json_object();
        return parse_members(cursor, level, ')', value);
    }
    if (strcmp(name, "True") == 0) *value = json_true();
    else if (strcmp(name, "False") == 0) *value = json_false();
    else *value = strcmp(name, "None") == 0 ? json_null() : json_string(name);
    return true;
}

static bool parse_value(Cursor *cursor, int level, json_t **value) {
    static const char openers[] = "{[(", closers[] = "}])";
    char first = peek(cursor);
    const char *opener = first ? strchr(openers, first) : NULL;
    if (opener) {
        cursor->at++;
        *value = first == '{' ? json_object() : json_array();
        return parse_members(cursor, level, closers[opener - openers], value);
    }
    if (first == '\'' || first == '"') return parse_string(cursor, value);
    if (starts_name(first)) return parse_name(cursor, level, value);
    const char *start = cursor->at;
    take_word(cursor, "_.+-");
    if ((*value = scalar_number(cursor->token))) return true;
    cursor->at = start;
    return expected(cursor, "a literal value");
}

json_t *config_parse_python(const char *text, Error *error) {
    size_t size = strnlen(text, CONFIG_MAX_BYTES + 1);
    if (size > CONFIG_MAX_BYTES) {
        error_set(error, ERROR_INPUT, "the Python text is larger than the limit of %d MiB",
                  CONFIG_MAX_BYTES >> 20);
        return NULL;
    }
    char *token = malloc(size + 1);
    Cursor cursor = {text, token, error};
    json_t *value = NULL;
    bool ok = (token || FAIL_RUNTIME(error, "out of memory")) && parse_value(&cursor, 0, &value) &&
              (!peek(&cursor) || expected(&cursor, "nothing more"));
    free(token);
    if (ok) return value;
    json_decref(value);
    return NULL;
}
