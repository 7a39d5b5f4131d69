#include "base/config.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/config_yaml.h"
#include "base/file.h"
#include "base/text.h"

static const char blanks[] = " \t\r\n";

static int levels_of(json_t *tree) {
    int inside = 0;
    const char *key;
    size_t index;
    json_t *child;
    json_object_foreach (tree, key, child) inside = (int)fmax(inside, levels_of(child));
    json_array_foreach (tree, index, child) inside = (int)fmax(inside, levels_of(child));
    return inside + (json_is_object(tree) || json_is_array(tree));
}

json_t *config_parse(const char *text, size_t size, const char *source, Error *error) {
    if (size > CONFIG_MAX_BYTES) {
        error_set(error, ERROR_INPUT, "%s is larger than the limit of %d MiB", source,
                  CONFIG_MAX_BYTES >> 20);
        return NULL;
    }
    // YAML 1.1 is not quite a superset of JSON: it lacks surrogate pairs, for one.
    size_t mark = size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    json_error_t json_error;
    json_t *tree = json_loadb(text + mark, size - mark, JSON_REJECT_DUPLICATES, &json_error);
    if (tree && levels_of(tree) <= CONFIG_MAX_DEPTH) return tree;
    if (tree) {
        json_decref(tree);
        error_set(error, ERROR_INPUT, "%s: " CONFIG_TOO_DEEP, source, CONFIG_MAX_DEPTH);
        return NULL;
    }

    size_t line = SIZE_MAX;
    tree = config_parse_yaml(&(ConfigSource){text, size, source}, &line, error);
    // Of two readers that fail, the one that came further has met the real mistake.
    bool braced = size > mark && text[mark] == '{';
    if (!tree && braced && json_error.line > 0 && (size_t)json_error.line > line &&
        json_error_code(&json_error) != json_error_stack_overflow)
        error_set(error, ERROR_INPUT, "%s: line %d: %s", source, json_error.line, json_error.text);
    return tree;
}

static void refuse_top_level(const char *path, const json_t *tree, Error *error) {
    if (json_is_null(tree)) {
        error_set(error, ERROR_INPUT, "%s is empty; it needs lines such as 'env: CartPole-v1'",
                  path);
        return;
    }
    // Lines that all lack a proper colon read as one long string.
    const char *remedy = NULL;
    if (json_is_string(tree))
        remedy = config_remedy(
            &(ConfigSource){json_string_value(tree), json_string_length(tree), ""}, 1);
    error_set(error, ERROR_INPUT, "%s: the top level must be a mapping, not %s; %s", path,
              text_value(tree).text, remedy ? remedy : "write lines of 'key: value'");
}

json_t *config_read(const char *path, Error *error) {
    size_t size;
    char *text = file_read(path, CONFIG_MAX_BYTES, &size, error);
    if (!text) return NULL;
    json_t *tree = config_parse(text, size, path, error);
    free(text);
    if (!tree || json_is_object(tree)) return tree;
    refuse_top_level(path, tree, error);
    json_decref(tree);
    return NULL;
}

static bool calls_dict(const char *text) {
    text += strspn(text, blanks);
    return strncmp(text, "dict", 4) == 0 && text[4 + strspn(text + 4, blanks)] == '(';
}

bool config_expand(json_t *config, const char *key, Error *error) {
    const char *text = json_string_value(json_object_get(config, key));
    if (!text || !(calls_dict(text) || text[strspn(text, blanks)] == '{')) return true;
    json_t *mapping = config_parse_python(text, error);
    if (!mapping) return FAIL_WITHIN(error, "%s", key);
    return json_object_set_new(config, key, mapping) == 0 || FAIL_RUNTIME(error, "out of memory");
}

// YAML would misread a Python dict that holds ": ", cut a file's name short at a '#', and take a
// date's pattern for a directive.
static json_t *parse_assigned(const char *key, const char *text, Error *error) {
    bool has_hash = text[0] == '#' || (!strchr("\"'[{", text[0]) && strstr(text, " #"));
    json_t *verbatim = calls_dict(text) || has_hash || text[0] == '%' ? json_string(text) : NULL;
    return verbatim ? verbatim : config_parse(text, strlen(text), key, error);
}

// Cuts `key` at its dots. A failure can come only before the first change of meaning.
static bool place(json_t *mapping, char *key, json_t *value, Error *error) {
    for (char *name = key, *dot;; name = dot + 1) {
        if (!(dot = strchr(name, '.')))
            return json_object_set(mapping, name, value) == 0 ||
                   FAIL_INPUT(error, "cannot set %s: the configuration is no mapping", key);
        *dot = '\0';
        if (!config_expand(mapping, name, error)) return false;
        json_t *inner = json_object_get(mapping, name);
        if (!inner || json_is_null(inner) || json_is_boolean(inner))
            json_object_set_new(mapping, name, json_object());
        else if (!json_is_object(inner))
            return FAIL_INPUT(error, "cannot set %s.%s: %s is %s, not a mapping", key, dot + 1, key,
                              text_value(inner).text);
        mapping = json_object_get(mapping, name);
        *dot = '.';
    }
}

bool config_assign(json_t *config, const char *assignment, Error *error) {
    const char *start = assignment + strspn(assignment, blanks), *equals = strchr(start, '=');
    char key[256];
    size_t length = equals ? (size_t)(equals - start) : 0;
    while (length > 0 && strchr(blanks, start[length - 1])) length--;
    if (length == 0 || length >= sizeof key)
        return FAIL_INPUT(error, "expected KEY=VALUE, such as gamma=0.98, not '%.100s'",
                          assignment);
    snprintf(key, sizeof key, "%.*s", (int)length, start);

    json_t *as_text = json_string(key);
    bool is_name = as_text && key[0] != '.' && key[length - 1] != '.' && !strstr(key, "..");
    json_decref(as_text);
    if (!is_name) return FAIL_INPUT(error, "'%s' is no key: it must be names between dots", key);

    json_t *value = parse_assigned(key, equals + 1, error);
    if (!value) return false;
    int levels = 1 + levels_of(value);
    for (const char *at = key; *at; at++) levels += *at == '.';
    bool ok = levels <= CONFIG_MAX_DEPTH
                  ? place(config, key, value, error)
                  : FAIL_INPUT(error, "%s: " CONFIG_TOO_DEEP, key, CONFIG_MAX_DEPTH);
    json_decref(value);
    return ok;
}
