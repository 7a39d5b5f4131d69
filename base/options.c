#include "base/options.h"

#include <stdlib.h>

#include "base/option_value.h"
#include "base/text.h"

bool options_have(const HlOption *rows, const char *name) {
    while (rows->name && strcmp(rows->name, name) != 0) rows++;
    return rows->name != NULL;
}

static bool check_key(const OptionGroup *groups, int group_count, const char *key,
                      const char *prefix, Error *error) {
    Suggestion suggestion = {.typed = key};
    char known[800] = "";
    for (int group = 0; group < group_count; group++)
        for (const HlOption *row = groups[group].rows; row->name; row++) {
            if (strcmp(row->name, key) == 0) return true;
            suggestion_offer(&suggestion, row->name);
            size_t used = strlen(known);
            if (row->type != HL_OPTION_FIXED)
                snprintf(known + used, sizeof known - used, "%s%s", used ? ", " : "", row->name);
        }
    if (suggestion.best)
        return FAIL_INPUT(error, "unknown key '%s%.100s'%s", prefix, key,
                          suggestion_text(&suggestion).text);
    return FAIL_INPUT(error, "unknown key '%s%.100s'; %s%s", prefix, key,
                      known[0] ? "the keys are " : "there is nothing to set here", known);
}

static bool check_keys(const OptionGroup *groups, int group_count, const json_t *given,
                       const char *prefix, Error *error) {
    if (given && !json_is_null(given) && !json_is_object(given)) {
        int length = (int)strlen(prefix);
        if (length > 0 && prefix[length - 1] == '.') length--;
        return FAIL_INPUT(error, "%.*s%s must be a mapping, such as {key: value}, not %s", length,
                          prefix, length ? "" : "the configuration", text_value(given).text);
    }
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)given, key, value) {
        if (!check_key(groups, group_count, key, prefix, error)) return false;
    }
    return true;
}

static bool resolve_group(OptionGroup group, const json_t *given, const char *prefix,
                          json_t *resolved, Error *error) {
    options_release(group);
    for (const HlOption *row = group.rows; row->name; row++) {
        json_t *value =
            option_resolve(row, group.fields, json_object_get(given, row->name), prefix, error);
        if (!value) return false;
        if (row->type == HL_OPTION_FIXED) json_decref(value);
        else json_object_set_new(resolved, row->name, value);
    }
    return true;
}

json_t *options_resolve(const OptionGroup *groups, int group_count, const json_t *given,
                        const char *prefix, Error *error) {
    if (!prefix) prefix = "";
    if (!check_keys(groups, group_count, given, prefix, error)) return NULL;
    json_t *resolved = json_object();
    for (int group = 0; group < group_count; group++) {
        if (resolve_group(groups[group], given, prefix, resolved, error)) continue;
        for (; group >= 0; group--) options_release(groups[group]);
        json_decref(resolved);
        return NULL;
    }
    return resolved;
}

bool option_read(const HlOption *row, void *fields, const json_t *given, const char *prefix,
                 Error *error) {
    json_t *canonical = option_resolve(row, fields, given, prefix, error);
    json_decref(canonical);
    return canonical != NULL;
}

void options_release(OptionGroup group) {
    for (const HlOption *row = group.rows; row && group.fields && row->name; row++) {
        if (row->type != HL_OPTION_TABLE) continue;
        HlTable *table = (HlTable *)((char *)group.fields + row->offset);
        free((void *)table->values);
        *table = (HlTable){0};
    }
}
