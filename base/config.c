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

static json_t *parse(const char *text, size_t size, const char *source, json_t *faults,
                     Error *error) {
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
    tree = config_parse_yaml(&(ConfigSource){text, size, source, faults}, &line, error);
    // If both parsers fail, the one that got further has found the real mistake.
    bool braced = size > mark && text[mark] == '{';
    if (!tree && braced && json_error.line > 0 && (size_t)json_error.line > line &&
        json_error_code(&json_error) != json_error_stack_overflow)
        error_set(error, ERROR_INPUT, "%s: line %d: %s", source, json_error.line, json_error.text);
    return tree;
}

json_t *config_parse(const char *text, size_t size, const char *source, Error *error) {
    return parse(text, size, source, NULL, error);
}

static void refuse_top_level(const char *path, const json_t *tree, Error *error) {
    if (json_is_null(tree)) {
        error_set(error, ERROR_INPUT, "%s is empty; it needs lines such as 'env: CartPole-v1'",
                  path);
        return;
    }
    // Lines that all lack a proper colon read as one long string.
    const char *hint = NULL;
    if (json_is_string(tree))
        hint = config_hint(
            &(ConfigSource){json_string_value(tree), json_string_length(tree), .name = ""}, 1);
    error_set(error, ERROR_INPUT, "%s: the top level must be a mapping, not %s; %s", path,
              text_value(tree).text, hint ? hint : "write lines of 'key: value'");
}

json_t *config_read(const char *path, Error *error) {
    return config_read_entries(path, NULL, error);
}

json_t *config_read_entries(const char *path, json_t *faults, Error *error) {
    size_t size;
    char *text = file_read(path, CONFIG_MAX_BYTES, &size, error);
    if (!text) return NULL;
    json_t *tree = parse(text, size, path, faults, error);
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

// Whether `value` is merged into `old`. An empty mapping, or one of another `type`, replaces it.
static bool merges(const json_t *old, const json_t *value) {
    const json_t *type = json_object_get(value, "type");
    return json_is_object(old) && json_object_size(value) > 0 &&
           (!type || json_equal(type, json_object_get(old, "type")));
}

// Merges down to `depth` levels. A malformed Python dict is kept, for its reader to refuse.
static bool merge(json_t *mapping, const char *name, json_t *value, int depth) {
    json_t *given = json_pack("{s:O}", "value", value), *inner;
    const char *key;
    if (depth > 0 && config_expand(given, "value", &(Error){0}) &&
        json_is_object(json_object_get(given, "value")) &&
        config_expand(mapping, name, &(Error){0}) &&
        merges(json_object_get(mapping, name), json_object_get(given, "value"))) {
        json_object_foreach (json_object_get(given, "value"), key, inner)
            merge(json_object_get(mapping, name), key, inner, depth - 1);
    } else if (json_object_set(mapping, name, value) != 0) {
        mapping = NULL;
    }
    json_decref(given);
    return mapping != NULL;
}

// Sets a dotted key, which it edits in place. A failure leaves the settings' meaning unchanged.
static bool place(json_t *mapping, char *key, json_t *value, int depth, Error *error) {
    for (char *name = key, *dot;; name = dot + 1, depth--) {
        if (!(dot = strchr(name, '.')))
            return merge(mapping, name, value, depth) ||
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

static bool is_dotted_name(const char *key) {
    return strchr(key, '.') && key[0] != '.' && key[strlen(key) - 1] != '.' && !strstr(key, "..");
}

static bool has_key(json_t *mapping, const char *key) {
    for (size_t length; mapping; key += length + 1) {
        char name[256];
        snprintf(name, sizeof name, "%.*s", (int)(length = strcspn(key, ".")), key);
        config_expand(mapping, name, &(Error){0});
        mapping = json_object_get(mapping, name);
        if (!key[length]) break;
    }
    return mapping != NULL;
}

static bool follow_dots(json_t *mapping, int level, Error *error) {
    const char *key;
    json_t *value, *keys = json_copy(mapping);
    bool ok = true;
    json_object_foreach (keys, key, value) {
        // Dots are kept under `search` (names of settings) and env_wrapper (Python class names).
        if (!ok || strcmp(key, "search") == 0 || strstr(key, "env_wrapper")) continue;
        ok = !json_is_object(value) || follow_dots(value, level + 1, error);
        char name[256];
        if (!ok || !is_dotted_name(key) || snprintf(name, sizeof name, "%s", key) >= 256) continue;
        int levels = level + levels_of(value);
        for (const char *at = key; *at; at++) levels += *at == '.';
        json_object_del(mapping, key);
        ok = (levels <= CONFIG_MAX_DEPTH || FAIL_INPUT(error, CONFIG_TOO_DEEP, CONFIG_MAX_DEPTH)) &&
             (!has_key(mapping, key) ||
              FAIL_INPUT(error, "%s is set twice; keep only one of the two", key)) &&
             place(mapping, name, value, 0, error);
    }
    json_decref(keys);
    return ok;
}

bool config_follow_dots(json_t *config, Error *error) { return follow_dots(config, 1, error); }

void config_expand_home(json_t *tree) {
    const char *text = json_string_value(tree), *home = getenv("HOME"), *key;
    size_t index;
    json_t *child;
    if (text && home && strncmp(text, "~/", 2) == 0)
        json_string_set_nocheck(tree, path_join(home, text + 2).text);
    json_object_foreach (tree, key, child) config_expand_home(child);
    json_array_foreach (tree, index, child) config_expand_home(child);
}

bool config_assign(json_t *config, const char *assignment, Error *error) {
    return config_merge(config, assignment, 0, error);
}

bool config_merge(json_t *config, const char *assignment, int depth, Error *error) {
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
    config_expand_home(value);
    int levels = 1 + levels_of(value);
    for (const char *at = key; *at; at++) levels += *at == '.';
    bool ok = levels <= CONFIG_MAX_DEPTH
                  ? place(config, key, value, depth, error)
                  : FAIL_INPUT(error, "%s: " CONFIG_TOO_DEEP, key, CONFIG_MAX_DEPTH);
    json_decref(value);
    return ok;
}
