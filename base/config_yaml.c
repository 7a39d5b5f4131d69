// Builds a tree from libyaml's events. While it is built, an alias shares its anchor's node and is
// only charged for the anchor's size and depth; nodes are copied once the whole is known to fit.
#include "base/config_yaml.h"

#include <ctype.h>
#include <stdarg.h>
#include <string.h>

#include "base/common.h"
#include "base/scalar.h"
#include "base/text.h"

enum { MOST_TAG_DIRECTIVES = 16 };

#define ORDERED_DICT "tag:yaml.org,2002:python/object/apply:collections.OrderedDict"
#define TUPLE "tag:yaml.org,2002:python/tuple"

typedef struct {
    const ConfigSource *source;
    size_t consumed;
    yaml_parser_t parser;
    json_t *anchors;   // name -> [node, bytes, levels, fault], or null until its node ends
    size_t added;      // bytes that the aliases so far stand for
    size_t surplus;    // bytes that the scalars so far have beyond their characters
    size_t start, end; // in bytes, of the last event that took up any text
    int deepest;       // level reached inside the current node
    const char *entry; // the top-level key that is being read, or NULL
    size_t last_scalar_line, failed_line;
    Error *error;
} Reader;

static size_t line_of(const yaml_event_t *event) { return event->start_mark.line + 1; }

PRINTF_LIKE(3) static void complain(Reader *reader, size_t line, const char *format, ...) {
    char cause[sizeof reader->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    error_set(reader->error, ERROR_INPUT, "%s: line %zu: %s", reader->source->name, line, cause);
    reader->failed_line = line;
}

#define REFUSE(reader, event, ...) (complain(reader, line_of(event), __VA_ARGS__), error_false())

// Records a recoverable error under the current top-level key. False if it cannot be deferred.
static bool defer_error(Reader *reader, const char *message) {
    json_t *faults = reader->source->faults;
    return faults && reader->entry &&
           (json_object_get(faults, reader->entry) ||
            json_object_set_new(faults, reader->entry, text_json_string(message)) == 0);
}

// libyaml compares each %TAG directive with all before it, so their number must be bounded.
static bool has_too_many_directives(const yaml_parser_t *parser) {
    return parser->tag_directives.top - parser->tag_directives.start > MOST_TAG_DIRECTIVES;
}

static int supply_text(void *context, unsigned char *buffer, size_t capacity, size_t *size) {
    Reader *reader = context;
    *size = MIN(capacity, reader->source->size - reader->consumed);
    memcpy(buffer, reader->source->text + reader->consumed, *size);
    reader->consumed += *size;
    return !has_too_many_directives(&reader->parser);
}

// libyaml's marks count characters.
static void measure(Reader *reader, const yaml_event_t *event) {
    size_t characters = event->end_mark.index - event->start_mark.index;
    size_t bytes = event->type == YAML_SCALAR_EVENT ? event->data.scalar.length : 0;
    reader->start = event->start_mark.index + reader->surplus;
    reader->surplus += MAX(bytes, characters) - characters;
    reader->end = event->end_mark.index + reader->surplus;
}

// Replaces *event by the next one.
static bool advance(Reader *reader, yaml_event_t *event) {
    yaml_event_delete(event);
    if (!yaml_parser_parse(&reader->parser, event)) {
        if (has_too_many_directives(&reader->parser))
            return REFUSE(reader, event, "too many %%TAG directives; remove them");
        reader->failed_line = config_explain(reader->source, &reader->parser,
                                             reader->last_scalar_line, reader->error);
        return false;
    }
    if (event->end_mark.index > event->start_mark.index) measure(reader, event);
    if (event->type != YAML_SCALAR_EVENT) return true;
    if (event->data.scalar.length > 0) reader->last_scalar_line = line_of(event);
    return !memchr(event->data.scalar.value, 0, event->data.scalar.length) ||
           REFUSE(reader, event, "text cannot hold a zero byte");
}

static bool reach(Reader *reader, const yaml_event_t *event, int level) {
    reader->deepest = MAX(reader->deepest, level);
    return level <= CONFIG_MAX_DEPTH || REFUSE(reader, event, CONFIG_TOO_DEEP, CONFIG_MAX_DEPTH);
}

static bool refuse_tag(Reader *reader, const yaml_event_t *event, const char *tag) {
    const char prefix[] = "tag:yaml.org,2002:";
    bool standard = strncmp(tag, prefix, strlen(prefix)) == 0;
    return REFUSE(reader, event,
                  "the tag %s%.100s is not supported here; write the value without it",
                  standard ? "!!" : "", standard ? tag + strlen(prefix) : tag) ||
           defer_error(reader, reader->error->message);
}

static bool read_scalar(Reader *reader, const yaml_event_t *event, json_t **node) {
    const char *text = (const char *)event->data.scalar.value;
    const char *tag = (const char *)event->data.scalar.tag;
    if (!tag && event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE) {
        *node = scalar_plain(text);
    } else if (!tag || strcmp(tag, YAML_STR_TAG) == 0) {
        *node = json_string(text);
    } else if (strcmp(tag, YAML_INT_TAG) == 0) {
        *node = scalar_number(text);
        if (!json_is_integer(*node))
            return REFUSE(reader, event, "!!int needs an integer, not '%.60s'", text);
    } else if (strcmp(tag, YAML_FLOAT_TAG) == 0) {
        json_t *number = scalar_number(text);
        if (!number)
            return REFUSE(reader, event, "!!float needs a finite number, not '%.60s'%s", text,
                          strchr(text, ',') ? "; write it without a comma, as in 1000.5" : "");
        *node = json_real(json_number_value(number));
        json_decref(number);
    } else {
        *node = json_null();
        return refuse_tag(reader, event, tag);
    }
    return *node || REFUSE(reader, event, "this text is not valid Unicode");
}

static bool read_alias(Reader *reader, const yaml_event_t *event, int level, json_t **node) {
    const char *name = (const char *)event->data.alias.anchor;
    const json_t *anchor = json_object_get(reader->anchors, name);
    if (!anchor) return REFUSE(reader, event, "*%.60s has no anchor &%.60s above it", name, name);
    if (json_is_null(anchor))
        return REFUSE(reader, event, "*%.60s is recursive: it is inside its own anchor", name);
    reader->added += (size_t)json_integer_value(json_array_get(anchor, 1));
    if (reader->source->size + reader->added > CONFIG_MAX_BYTES)
        return REFUSE(reader, event, "its aliases make it larger than the limit of %d MiB",
                      CONFIG_MAX_BYTES >> 20);
    *node = json_incref(json_array_get(anchor, 0));
    if (json_array_get(anchor, 3))
        defer_error(reader, json_string_value(json_array_get(anchor, 3)));
    return reach(reader, event, level + (int)json_integer_value(json_array_get(anchor, 2)));
}

// `level` counts the collections around a node. The caller owns *node, even after a failure.
static bool read_node(Reader *reader, const yaml_event_t *event, int level, json_t **node);

static bool read_items(Reader *reader, int level, json_t *list) {
    yaml_event_t event = {0};
    bool ok = true;
    while (ok && (ok = advance(reader, &event)) && event.type != YAML_SEQUENCE_END_EVENT) {
        json_t *item = NULL;
        ok = read_node(reader, &event, level, &item);
        json_array_append_new(list, item);
    }
    yaml_event_delete(&event);
    return ok;
}

// YAML's merge key: existing keys win, so in a list of mappings the earlier ones do.
static bool merge(json_t *mapping, json_t *other) {
    if (!json_is_array(other)) return json_object_update_missing(mapping, other) == 0;
    for (size_t i = 0; i < json_array_size(other); i++)
        if (json_object_update_missing(mapping, json_array_get(other, i)) != 0) return false;
    return true;
}

typedef struct {
    json_t *mapping;
    json_t *merged; // the value of <<
    size_t merge_line;
    bool in_braces;
} Entries;

static bool read_entry(Reader *reader, const yaml_event_t *key, int level, Entries *entries) {
    if (key->type != YAML_SCALAR_EVENT) return REFUSE(reader, key, "a key must be plain text");
    const char *name = (const char *)key->data.scalar.value;
    bool plain = key->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    bool merges = plain && strcmp(name, "<<") == 0;
    if (level == 1) reader->entry = name;
    if (merges && entries->merged)
        return REFUSE(reader, key, "duplicate key '<<'; write <<: [*first, *second]");
    if (json_object_get(entries->mapping, name) &&
        !REFUSE(reader, key, "duplicate key '%.100s'; keep only one of the two", name) &&
        !defer_error(reader, reader->error->message))
        return false;
    json_t *value = NULL, *unused = NULL;
    yaml_event_t event = {0};
    bool marked = key->data.scalar.anchor || key->data.scalar.tag;
    bool ok = (!marked || read_node(reader, key, level, &unused)) && advance(reader, &event) &&
              read_node(reader, &event, level, &value);
    // To YAML, {a:1} has the key "a:1" without a value, and {a: 9,81} has the key "81".
    bool bare = ok && entries->in_braces && plain && json_is_null(value);
    if (bare && strchr(name, ':'))
        ok = REFUSE(reader, key, "put a space after the colon in '%.100s'", name);
    else if (bare && isdigit((unsigned char)name[0]))
        ok = REFUSE(
            reader, key,
            "',%.100s' looks like part of a number; write it with no comma, as 0.99 or 1000", name);
    yaml_event_delete(&event);
    json_decref(unused);
    if (level == 1) reader->entry = NULL;
    if (merges) {
        entries->merged = value;
        entries->merge_line = line_of(key);
    } else if (json_object_set_new(entries->mapping, name, value) != 0 && ok) {
        return REFUSE(reader, key, "this key is not valid Unicode");
    }
    return ok;
}

static bool read_entries(Reader *reader, int level, Entries entries) {
    yaml_event_t key = {0};
    bool ok = true;
    while (ok && (ok = advance(reader, &key)) && key.type != YAML_MAPPING_END_EVENT)
        ok = read_entry(reader, &key, level, &entries);
    yaml_event_delete(&key);
    if (ok && entries.merged && !merge(entries.mapping, entries.merged)) {
        complain(reader, entries.merge_line, "<< needs a mapping or a list of mappings");
        ok = false;
    }
    json_decref(entries.merged);
    return ok;
}

// PyYAML writes an OrderedDict as a list that holds a list of pairs.
static bool read_ordered(Reader *reader, const yaml_event_t *event, int level, json_t **node) {
    json_t *list = json_array(), *pair, *value;
    size_t index;
    const char *key;
    bool ok = read_items(reader, level + 1, list), sound = json_array_size(list) == 1;
    *node = json_object();
    sound &= json_is_array(json_array_get(list, 0));
    json_array_foreach (json_array_get(list, 0), index, pair)
        sound = sound && json_unpack(pair, "[so!]", &key, &value) == 0 &&
                !json_object_get(*node, key) && json_object_set(*node, key, value) == 0;
    json_decref(list);
    return ok && (sound || REFUSE(reader, event,
                                  "an OrderedDict needs a list of [key, value], "
                                  "with each key once"));
}

static bool read_collection(Reader *reader, const yaml_event_t *event, int level, json_t **node) {
    bool is_list = event->type == YAML_SEQUENCE_START_EVENT;
    const char *tag =
        (const char *)(is_list ? event->data.sequence_start.tag : event->data.mapping_start.tag);
    if (!reach(reader, event, level + 1)) return false;
    if (tag && is_list && strcmp(tag, ORDERED_DICT) == 0)
        return read_ordered(reader, event, level, node);
    // Python's tuple is a list too.
    if (tag && !(is_list && strcmp(tag, TUPLE) == 0) && !refuse_tag(reader, event, tag))
        return false;
    *node = is_list ? json_array() : json_object();
    if (is_list) return read_items(reader, level + 1, *node);
    bool in_braces = event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
    return read_entries(reader, level + 1, (Entries){.mapping = *node, .in_braces = in_braces});
}

static const char *anchor_of(const yaml_event_t *event) {
    if (event->type == YAML_SCALAR_EVENT) return (const char *)event->data.scalar.anchor;
    return (const char *)(event->type == YAML_SEQUENCE_START_EVENT
                              ? event->data.sequence_start.anchor
                              : event->data.mapping_start.anchor);
}

static bool read_node(Reader *reader, const yaml_event_t *event, int level, json_t **node) {
    if (event->type == YAML_ALIAS_EVENT) return read_alias(reader, event, level, node);
    const char *anchor = anchor_of(event);
    if (anchor) json_object_set_new(reader->anchors, anchor, json_null());
    size_t start = reader->start + reader->added;
    int deepest_outside = reader->deepest;
    reader->deepest = level;
    bool ok = event->type == YAML_SCALAR_EVENT ? read_scalar(reader, event, node)
                                               : read_collection(reader, event, level, node);
    if (ok && anchor)
        json_object_set_new(reader->anchors, anchor,
                            json_pack("[OIiO*]", *node,
                                      (json_int_t)(reader->end + reader->added - start),
                                      reader->deepest - level,
                                      json_object_get(reader->source->faults, reader->entry)));
    reader->deepest = MAX(reader->deepest, deepest_outside);
    return ok;
}

// Empty documents, such as a closing "---" makes, do not count.
static bool read_documents(Reader *reader, json_t **tree) {
    yaml_event_t event = {0};
    bool ok = true;
    while (ok && (ok = advance(reader, &event)) && event.type != YAML_STREAM_END_EVENT) {
        if (event.type != YAML_DOCUMENT_START_EVENT || !(ok = advance(reader, &event))) continue;
        if (event.type == YAML_SCALAR_EVENT && event.start_mark.index == event.end_mark.index)
            continue;
        ok = *tree ? REFUSE(reader, &event, "a second document starts here; keep only one")
                   : read_node(reader, &event, 0, tree);
    }
    yaml_event_delete(&event);
    return ok;
}

json_t *config_parse_yaml(const ConfigSource *source, size_t *line, Error *error) {
    Reader reader = {.source = source, .error = error};
    if (!yaml_parser_initialize(&reader.parser)) {
        error_set(error, ERROR_RUNTIME, "%s: out of memory", source->name);
        return NULL;
    }
    yaml_parser_set_input(&reader.parser, supply_text, &reader);
    reader.anchors = json_object();
    json_t *tree = NULL, *result = NULL;
    if (read_documents(&reader, &tree))
        result = !tree ? json_null() : reader.added ? json_deep_copy(tree) : json_incref(tree);
    *line = reader.failed_line;
    json_decref(tree);
    json_decref(reader.anchors);
    yaml_parser_delete(&reader.parser);
    return result;
}
