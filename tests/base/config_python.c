#include "base/config.h"

#include "tests/base/support.h"

static json_t *parse(Test *t, const char *text) { return config_parse_python(text, &t->error); }

TEST(dicts_are_read_in_both_spellings) {
    CHECK_OK(is_json(t, parse(t, "dict( std=-2.5,\n fn=nn.ReLU, arch = dict(pi=[8, 8], vf=[]), )"),
                     "{'std': -2.5, 'fn': 'nn.ReLU', 'arch': {'pi': [8, 8], 'vf': []}}"));
    CHECK_OK(is_json(t, parse(t, "{'a': True, \"b\": False, 'c': {'d': None}, 'e': dict()}"),
                     "{'a': true, 'b': false, 'c': {'d': null}, 'e': {}}"));
}

TEST(literals_mean_what_they_do_in_python) {
    CHECK_OK(is_json(t, parse(t, "[1_000, +2, 1e-5, 3., .5]"), "[1000, 2, 1e-5, 3.0, 0.5]"));
    CHECK_OK(is_json(t, parse(t, "[(), (1), (1,), (1, 2), ((3))]"), "[[], 1, [1], [1, 2], 3]"));
    CHECK_OK(is_json(t, parse(t, "['a\\n\\\\', \"\\\"\", 'None', '']"),
                     "['a\\n\\\\', '\\u0022', 'None', '']"));
}

TEST(expressions_and_slips_are_refused) {
    static const char *const cases[][2] = {
        {"dict(a=linear_schedule(3e-4))", "cannot call linear_schedule(...)"},
        {"dict(a=[64] * 2)", "expected ',' or ')' in the Python text at '* 2)'"},
        {"dict(a=1+2)", "expected a literal value in the Python text at '1+2)'"},
        {"dict(a=0,99)", "expected name=value in the Python text at '99)'"},
        {"dict(a=1, a=2)", "duplicate key 'a'"},
        {"dict(a: 1)", "expected '='"},
        {"dict(a=1", "the Python text ends"},
        {"dict(a=1))", "expected nothing more"},
        {"{a: 1}", "a key in quotes"},
        {"[1,, 2]", "a literal value"},
        {"[1e999]", "a literal value"},
        {"'open", "a closing quote"},
        {"'open\\", "expected one of"},
        {"'\xff'", "not UTF-8"},
        {"", "the Python text ends"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) CHECK_REFUSED(parse(t, cases[i][0]), cases[i][1]);
}

TEST(the_limits_hold) {
    CHECK_OK(is_json(t, parse(t, nested(t, "", "(", 64, "1", ")")), "1"));
    CHECK_REFUSED(parse(t, nested(t, "", "(", 65, "1", ")")), "limit of 64 levels");
    CHECK_REFUSED(parse(t, nested(t, "", "dict(a=", 1000000, "", "")), "limit of 64 levels");
    CHECK_REFUSED(parse(t, nested(t, "1", " ", CONFIG_MAX_BYTES, "", "")), "limit of 16 MiB");
}

static json_t *expand(Test *t, json_t *value) {
    json_t *config = json_pack("{so}", "kwargs", value);
    bool ok = config_expand(config, "kwargs", &t->error) && config_expand(config, "no", &t->error);
    json_t *result = ok ? json_incref(json_object_get(config, "kwargs")) : NULL;
    json_decref(config);
    return result;
}

TEST(only_text_that_spells_a_dict_is_expanded) {
    CHECK_OK(is_json(t, expand(t, json_string("\n dict (a=1)")), "{'a': 1}"));
    CHECK_OK(is_json(t, expand(t, json_string(" {'a': 1}")), "{'a': 1}"));
    CHECK_OK(is_json(t, expand(t, json_string("dictionary")), "'dictionary'"));
    CHECK_OK(is_json(t, expand(t, json_true()), "true"));
    CHECK_REFUSED(expand(t, json_string("dict(a)")), "kwargs: expected '='");
}
