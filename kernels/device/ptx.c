// Reads the call graph out of PTX text, and finds its deepest stack.
#include "kernels/device/ptx.h"

#include <ctype.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/common.h"

// The call graph is an object with a node for each function, by its name:
//   {"frame": bytes, "calls": {name: null, ...}, "kernel": bool}
// A call through a pointer goes to this node, which calls every function whose address is taken.
#define ANY_POINTER "*"

typedef struct {
    const char *text;
    size_t length;
} Word;

static bool is_word_letter(char c) { return isalnum((unsigned char)c) || (c && strchr("_$%.", c)); }

// The next name, number, directive, opcode or punctuation mark. Empty at the end of the text.
static Word next_word(const char **at) {
    const char *begin = *at + strspn(*at, " \t\r\n");
    while (begin[0] == '/' && begin[1] == '/') {
        begin = strchrnul(begin, '\n');
        begin += strspn(begin, " \t\r\n");
    }
    const char *end = begin;
    while (is_word_letter(*end)) end++;
    if (end == begin && *end) end = *end == '"' ? strchrnul(end, '\n') : end + 1;
    *at = end;
    return (Word){begin, (size_t)(end - begin)};
}

static bool word_is(Word word, const char *text) {
    return word.length == strlen(text) && memcmp(word.text, text, word.length) == 0;
}

// The name in `.func (result) name` or `call (result), name`.
static Word next_name(const char **at) {
    Word word = next_word(at);
    if (word_is(word, "(")) *at = strchrnul(*at, ')');
    while (word.length && !is_word_letter(word.text[0])) word = next_word(at);
    return word;
}

static json_t *add_node(json_t *graph, Word name, bool is_kernel) {
    json_object_setn_new(graph, name.text, name.length,
                         json_pack("{s:i, s:{}, s:b}", "frame", 0, "calls", "kernel", is_kernel));
    return json_object_getn(graph, name.text, name.length);
}

static void add_call(json_t *caller, Word name) {
    json_object_setn(json_object_get(caller, "calls"), name.text, name.length, json_null());
}

static int64_t field(const json_t *node, const char *key) {
    return json_integer_value(json_object_get(node, key));
}

// PTX declares every function before its first use. The compiler gathers a function's local
// variables into one array of bytes: `.local .align 4 .b8 __local_depot0[400];`.
static void read_graph(const char *at, json_t *graph) {
    const Word any_pointer = {ANY_POINTER, strlen(ANY_POINTER)};
    json_t *pointers = add_node(graph, any_pointer, false), *function = NULL;
    for (Word word; (word = next_word(&at)).length;) {
        if (word_is(word, ".func") || word_is(word, ".entry")) {
            function = add_node(graph, next_name(&at), word_is(word, ".entry"));
        } else if (word_is(word, ".local")) {
            at += strcspn(at, "[;");
            int64_t bytes = *at == '[' ? strtoll(at + 1, NULL, 10) : 0;
            json_object_set_new(function, "frame", json_integer(field(function, "frame") + bytes));
        } else if (word_is(word, "call") || word_is(word, "call.uni")) {
            Word name = next_name(&at);
            add_call(function, name.text[0] == '%' ? any_pointer : name);
        } else if (word.text[0] == '_' && json_object_getn(graph, word.text, word.length)) {
            add_call(pointers, word);
        }
    }
}

// A C++ name is _Z, perhaps the start of a scope, and then each part's length and letters. The
// function's own name is the last of those parts.
static void name_recursion(const char *mangled, ThreadStack *stack) {
    Word name = {mangled, strlen(mangled)};
    bool scoped = strncmp(mangled, "_ZN", 3) == 0;
    const char *at = strncmp(mangled, "_Z", 2) == 0 ? mangled + strspn(mangled, "_ZNL") : "";
    while (isdigit((unsigned char)*at)) {
        char *letters;
        size_t length = strtoul(at, &letters, 10);
        name = (Word){letters, strnlen(letters, length)};
        at = scoped ? letters + name.length : "";
    }
    snprintf(stack->recursive, sizeof stack->recursive, "%.*s", (int)name.length, name.text);
}

// Depth first. A node's "deepest" is -1 while its calls are being followed.
static int64_t deepest_chain(json_t *graph, const char *name, const char *caller,
                             ThreadStack *stack) {
    json_t *node = json_object_get(graph, name), *unused;
    if (field(node, "deepest") < 0) {
        name_recursion(strcmp(name, ANY_POINTER) == 0 ? caller : name, stack);
        return 0;
    }
    if (json_object_get(node, "deepest")) return field(node, "deepest");
    json_object_set_new(node, "deepest", json_integer(-1));
    int64_t below = 0;
    const char *callee;
    json_object_foreach (json_object_get(node, "calls"), callee, unused) {
        int64_t bytes = deepest_chain(graph, callee, name, stack);
        below = MAX(below, bytes);
    }
    json_object_set_new(node, "deepest", json_integer(field(node, "frame") + below));
    return field(node, "deepest");
}

static bool is_listed(const char *name, const char *const *list) {
    while (*list && strcmp(*list, name) != 0) list++;
    return *list != NULL;
}

bool ptx_stack(const char *ptx, const char *const *uncounted, ThreadStack *stack, Error *error) {
    *stack = (ThreadStack){0};
    json_t *graph = json_object(), *node;
    if (!graph) return FAIL_RUNTIME(error, "out of memory");
    read_graph(ptx, graph);
    const char *name;
    json_object_foreach (graph, name, node) {
        if (!json_is_true(json_object_get(node, "kernel"))) continue;
        int64_t bytes = deepest_chain(graph, name, name, stack);
        if (!is_listed(name, uncounted)) stack->bytes = MAX(stack->bytes, bytes);
    }
    json_decref(graph);
    return true;
}
