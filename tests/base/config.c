// Whole files, their limits, and assignments from the command line.
#include "base/config.h"

#include "tests/base/support.h"

static json_t *read_text(Test *t, const char *text) {
    return config_read(put_file(t, "run.yml", text, strlen(text)), &t->error);
}

static bool is_read(Test *t, const char *text) {
    json_t *tree = read_text(t, text);
    json_decref(tree);
    return tree != NULL;
}

TEST(a_file_reads_the_same_however_it_was_saved) {
    static const char *const forms[] = {
        "env: CartPole-v1\nnet: [64, 0.5]\n",
        "env: CartPole-v1\nnet: [64, 0.5]",
        "\ufeffenv: CartPole-v1\r\nnet: [64, 0.5]\r\n",
        "env: CartPole-v1\rnet: [64, 0.5]\r",
        "# title\n\n---\n  env:\t'CartPole-v1'\t# why\n\n  net:\n  - 64\n  - .5  \n...\n",
        "%YAML 1.1\n---\nenv: \"CartPole-v1\"\nnet: [64, 5e-1,]\n---\n",
        "{\"env\":\"CartPole-v1\",\"net\":[64,0.5]}",
        "\xef\xbb\xbf{\r\n\t\"env\": \"CartPole\\u002dv1\",\r\n\t\"net\": [64, 5E-1]\r\n}\r\n",
        "{\n\t\"env\": \"CartPole-v1\",\n\t\"net\": [64, 0.5,],\n}\n",
        "{'env': 'CartPole-v1', 'net': [64, 0.5]}",
    };
    for (int i = 0; i < COUNT_OF(forms); i++)
        CHECK_THAT(is_json(t, read_text(t, forms[i]), "{'env': 'CartPole-v1', 'net': [64, 0.5]}"),
                   "form %d: %s", i, t->error.message);
}

TEST(utf16_from_windows_is_read) {
    static const uint16_t text[] = u"\ufeffname: caf\u00e9\r\n";
    const char *path = put_file(t, "run.yml", text, sizeof text - sizeof text[0]);
    CHECK_OK(is_json(t, config_read(path, &t->error), "{'name': 'caf\\u00e9'}"));
}

TEST(json_keeps_what_yaml_lacks) {
    CHECK_OK(is_json(t, read_text(t, "{\"a\": \"\\ud83d\\ude00\"}"), "{'a': '\xf0\x9f\x98\x80'}"));
    CHECK_REFUSED(read_text(t, "{\"a\": \"\\ud83d\\ude00\",\n\"b\": 1\n\"c\": 2}"),
                  "run.yml: line 3");
}

TEST(mistakes_in_json_are_named_with_their_line) {
    CHECK_REFUSED(read_text(t, "{\"a\": 1,\n\"a\": 2}"), "run.yml: line 2: duplicate key 'a'");
    CHECK_REFUSED(read_text(t, "{\"a\": \"x\"\n\"b\": 2}"), "run.yml: line 2");
    CHECK_REFUSED(read_text(t, "{\"a\": 1,\n\"b\": [2"), "run.yml: line");
    CHECK_REFUSED(read_text(t, "{\n  // why\n  \"a\": 1\n}"), "line 2: a comment starts with '#'");
    CHECK_REFUSED(read_text(t, "{\n\"a\": 1, // why\n\"b\": 2}"), "line 2: a comment starts");
    CHECK_REFUSED(read_text(t, "{\n\"gamma\": 0,99\n}"), "line 2: ',99' looks like");
}

TEST(a_file_that_is_no_mapping_is_refused_by_name) {
    CHECK_REFUSED(read_text(t, ""), "run.yml is empty");
    CHECK_REFUSED(read_text(t, "# nothing\n---\n"), "run.yml is empty");
    CHECK_REFUSED(read_text(t, "- a\n- b\n"), "run.yml: the top level must be a mapping");
    CHECK_REFUSED(read_text(t, "env=CartPole-v1\ngamma=0.9\n"), "a colon in place of '='");
    CHECK_REFUSED(read_text(t, "env:CartPole-v1\ngamma:0.9\n"), "a space after the colon");
    CHECK_REFUSED(config_read(place(t, "absent.yml"), &t->error), "absent.yml: No such file");
    CHECK_REFUSED(config_read(t->folder.text, &t->error), "it is a folder");
}

TEST(the_size_limit_is_exact) {
    char *text = nested(t, "a: 1\n#", "x", CONFIG_MAX_BYTES - 6, "", "");
    CHECK_OK(is_json(t, read_text(t, text), "{'a': 1}"));
    text = nested(t, text, "", 0, "x", "");
    CHECK_REFUSED(read_text(t, text), "run.yml is larger than the limit of 16");
    CHECK_REFUSED(config_parse(text, strlen(text), "text", &t->error), "limit of 16 MiB");
}

// Neither could be read to its end.
TEST(vast_files_are_refused_unread) {
    const char *path = put_file(t, "vast.yml", "a: 1\n", 5);
    CHECK(truncate(path, 1LL << 40) == 0);
    CHECK_REFUSED(config_read(path, &t->error), "larger than the limit");
    CHECK_REFUSED(config_read("/dev/zero", &t->error), "larger than the limit");
}

TEST(the_depth_limit_is_exact_in_every_notation) {
    static const char *const forms[][4] = {{"a: ", "[", "1", "]"},
                                           {"a: ", "{b: ", "1", "}"},
                                           {"a:\n", "- ", "1", ""},
                                           {"", "{\"a\":", "[]", "}"}};
    for (int i = 0; i < COUNT_OF(forms); i++) {
        const char *const *f = forms[i];
        CHECK_OK(is_read(t, nested(t, f[0], f[1], 63, f[2], f[3])));
        CHECK_REFUSED(is_read(t, nested(t, f[0], f[1], 64, f[2], f[3])), "limit of 64 levels");
        CHECK_REFUSED(is_read(t, nested(t, f[0], f[1], 1000000, f[2], f[3])), "limit of 64 levels");
    }
}

TEST(aliases_count_towards_the_depth) {
    const char *anchor = nested(t, nested(t, "a: &a ", "[", 40, "", "]"), "", 0, "\nb: ", "");
    CHECK_OK(is_read(t, nested(t, anchor, "[", 23, "*a", "]")));
    CHECK_REFUSED(is_read(t, nested(t, anchor, "[", 24, "*a", "]")), "line 2: nested deeper");
}

// Expanded, these would have 10^30 nodes.
TEST(aliases_that_multiply_are_refused_unexpanded) {
    for (int merges = 0; merges < 2; merges++) {
        char *text = test_allocate(t, 1 << 12), *end = stpcpy(text, "k0: &k0 {x: 1}\n");
        for (int level = 1; level <= 30; level++) {
            end += sprintf(end, "k%d: &k%d %s[", level, level, merges ? "{<<: " : "");
            for (int i = 0; i < 10; i++) end += sprintf(end, "*k%d, ", level - 1);
            end = stpcpy(end, merges ? "]}\n" : "]\n");
        }
        CHECK_REFUSED(is_read(t, text), "its aliases make it larger than the limit of 16 MiB");
    }
}

TEST(aliases_are_measured_in_bytes) {
    static const char *const four_bytes[] = {"abcd", "\xf0\x9f\x98\x80"};
    for (int i = 0; i < COUNT_OF(four_bytes); i++) {
        const char *mebibyte = nested(t, "a: &a ", four_bytes[i], 1 << 18, "\nb: [", "");
        CHECK_OK(is_read(t, nested(t, mebibyte, "*a, ", 14, "]", "")));
        CHECK_REFUSED(is_read(t, nested(t, mebibyte, "*a, ", 15, "]", "")), "limit of 16 MiB");
    }
}

static json_t *assign(Test *t, const char *yaml, const char *assignment) {
    json_t *config = config_parse(yaml, strlen(yaml), "text", &t->error);
    json_t *before = json_deep_copy(config);
    if (!config_assign(config, assignment, &t->error)) {
        if (!json_equal(config, before)) test_fail(t, __FILE__, __LINE__, "%s", assignment);
        json_decref(config);
        config = NULL;
    }
    json_decref(before);
    return config;
}

TEST(an_assigned_value_is_yaml) {
    CHECK_OK(is_json(t, assign(t, "{a: 1, b: 2}", "a=1e7"), "{'a': 1e7, 'b': 2}"));
    CHECK_OK(is_json(t, assign(t, "{}", " a = 10000000000 "), "{'a': 10000000000}"));
    CHECK_OK(is_json(t, assign(t, "{}", "a=[64,64]"), "{'a': [64, 64]}"));
    CHECK_OK(is_json(t, assign(t, "{}", "a={b: False}"), "{'a': {'b': false}}"));
    CHECK_OK(is_json(t, assign(t, "{}", "a='12'"), "{'a': '12'}"));
    CHECK_OK(is_json(t, assign(t, "{a: 1}", "a="), "{'a': null}"));
}

TEST(assigned_text_stays_whole) {
    CHECK_OK(is_json(t, assign(t, "{}", "a=x=y"), "{'a': 'x=y'}"));
    CHECK_OK(is_json(t, assign(t, "{}", "a=0,99"), "{'a': '0,99'}"));
    CHECK_OK(is_json(t, assign(t, "{}", "a=run #2.csv"), "{'a': 'run #2.csv'}"));
    CHECK_OK(is_json(t, assign(t, "{}", "a=%d/%m/%Y"), "{'a': '%d/%m/%Y'}"));
    CHECK_OK(is_json(t, assign(t, "{}", "a=C:\\new"), "{'a': 'C:\\\\new'}"));
    CHECK_OK(is_json(t, assign(t, "{}", "a=dict(b={c: 1})"), "{'a': 'dict(b={c: 1})'}"));
}

TEST(a_dotted_key_reaches_inside) {
    CHECK_OK(is_json(t, assign(t, "a: {b: 1, c: 2}", "a.b=3"), "{'a': {'b': 3, 'c': 2}}"));
    CHECK_OK(is_json(t, assign(t, "{}", "a.b.c=3"), "{'a': {'b': {'c': 3}}}"));
    CHECK_OK(is_json(t, assign(t, "a:", "a.b=3"), "{'a': {'b': 3}}"));
    CHECK_OK(is_json(t, assign(t, "a: true", "a.b=3"), "{'a': {'b': 3}}"));
    CHECK_OK(is_json(t, assign(t, "a: dict(b=1, c=2)", "a.b=3"), "{'a': {'b': 3, 'c': 2}}"));
}

TEST(assigning_inside_an_alias_leaves_its_anchor) {
    CHECK_OK(is_json(t, assign(t, "{a: &a {n: {x: 1}}, b: {<<: *a}}", "b.n.x=2"),
                     "{'a': {'n': {'x': 1}}, 'b': {'n': {'x': 2}}}"));
}

TEST(a_bad_assignment_is_refused_and_changes_nothing) {
    CHECK_REFUSED(assign(t, "{}", "gamma"), "expected KEY=VALUE");
    CHECK_REFUSED(assign(t, "{}", "=1"), "expected KEY=VALUE");
    CHECK_REFUSED(assign(t, "{}", nested(t, "", "k", 300, "=1", "")), "expected KEY=VALUE");
    CHECK_REFUSED(assign(t, "{}", "a..b=1"), "'a..b' is no key");
    CHECK_REFUSED(assign(t, "{}", "a.=1"), "'a.' is no key");
    CHECK_REFUSED(assign(t, "{}", "\xff=1"), "is no key");
    CHECK_REFUSED(assign(t, "{}", "a.b=[1, 2"), "a.b: line");
    CHECK_REFUSED(assign(t, "a: {b: 5}", "a.b.c=1"), "cannot set a.b.c: a.b is 5, not a mapping");
    CHECK_REFUSED(assign(t, "a: dict(b=", "a.b=1"), "a: expected");
    CHECK_REFUSED(assign(t, "{}", nested(t, "", "a.", 63, "a=[]", "")), "limit of 64 levels");
}
