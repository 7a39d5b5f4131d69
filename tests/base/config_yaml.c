#include "base/config.h"

#include "tests/base/support.h"

static json_t *parse(Test *t, const char *text) {
    return config_parse(text, strlen(text), "run.yml", &t->error);
}

TEST(collections_nest_in_block_and_flow_style) {
    CHECK_OK(is_json(t, parse(t, "a:\n  - b: 1\n    c: [2, {d: 3}]\n  - []\ne: {}\nf:\n7: x\n"),
                     "{'a': [{'b': 1, 'c': [2, {'d': 3}]}, []], 'e': {}, 'f': null, '7': 'x'}"));
}

TEST(only_unquoted_text_takes_a_type) {
    CHECK_OK(
        is_json(t, parse(t, "[1, '1', yes, \"yes\", ~, '']"), "[1, '1', true, 'yes', null, '']"));
    CHECK_OK(is_json(t, parse(t, "a: |\n  1\nb: >-\n  x\n  y\nc: \"p,\n   q\"\n"),
                     "{'a': '1\\n', 'b': 'x y', 'c': 'p, q'}"));
}

TEST(tags_choose_the_type) {
    CHECK_OK(is_json(t, parse(t, "[!!float 1e5, !!float 20000, !!int '7', !!str 7, !!str no]"),
                     "[100000.0, 20000.0, 7, '7', 'no']"));
    CHECK_REFUSED(parse(t, "a: 1\nb: !!float 2,5"), "line 2: !!float needs a finite number");
    CHECK(strstr(t->error.message, "without a comma"));
    CHECK_REFUSED(parse(t, "a: !!float .inf"), "!!float needs a finite number");
    CHECK_REFUSED(parse(t, "a: !!int 2.5"), "!!int needs an integer, not '2.5'");
    CHECK_REFUSED(parse(t, "a: !!python/name:nn.ReLU ''"), "!!python/name:nn.ReLU is not supp");
    CHECK_REFUSED(parse(t, "a: !include [x]"), "the tag !include is not supported");
}

TEST(an_alias_is_its_latest_anchor) {
    CHECK_OK(is_json(t, parse(t, "[&a 1, *a, &a [2, &b {c: 3}], *a, *b]"),
                     "[1, 1, [2, {'c': 3}], [2, {'c': 3}], {'c': 3}]"));
    CHECK_REFUSED(parse(t, "a: 1\nb: *c\n"), "line 2: *c has no anchor");
    CHECK_REFUSED(parse(t, "a: &a\n  b: *a\n"), "line 2: *a is recursive");
}

TEST(a_merge_yields_to_own_keys_and_to_earlier_merges) {
    CHECK_OK(is_json(t, parse(t, "- &a {x: 1, y: 1, z: 1}\n- x: 2\n  <<: *a\n  y: 2\n"),
                     "[{'x': 1, 'y': 1, 'z': 1}, {'x': 2, 'y': 2, 'z': 1}]"));
    CHECK_OK(is_json(t, parse(t, "[&a {x: 1}, &b {<<: *a, y: 2}, {<<: [{y: 3}, *b]}]"),
                     "[{'x': 1}, {'x': 1, 'y': 2}, {'x': 1, 'y': 3}]"));
    CHECK_OK(is_json(t, parse(t, "'<<': 1"), "{'<<': 1}"));
    CHECK_REFUSED(parse(t, "a: 1\n<<: 5\n"), "line 2: << needs a mapping");
    CHECK_REFUSED(parse(t, "<<: [{a: 1}, 5]\n"), "<< needs a mapping");
    CHECK_REFUSED(parse(t, "<<: {a: 1}\n<<: {b: 1}\n"), "line 2: duplicate key '<<'");
}

TEST(slips_are_named_with_file_line_and_hint) {
    static const char *const cases[][2] = {
        {"a: 1\nb: 2\n'a': 3\n", "line 3: duplicate key 'a'"},
        {"a:\r\n  b:\r\n  b: 2\r\n", "line 3: duplicate key 'b'"},
        {"a:\n\tb: 1\n", "line 2: it is indented with a tab"},
        {"a: 1\r\nb:\r\n\tc: 1\r\n", "line 3: it is indented with a tab"},
        {"a: 1\rb:\r\tc: 1\r", "line 3: it is indented with a tab"},
        {"a: 1\nb = 2\nc: 3\n", "line 2: write 'key: value'"},
        {"a: 1\nb:2\nc: 3\n", "line 2: put a space after the colon"},
        {"\xef\xbb\xbfg:2\nc: 3\n", "line 1: put a space after the colon"},
        {"a: 1\nb: {c:2}\n", "line 2: put a space after the colon in 'c:2'"},
        {"a: 1\nb: {c: 9,81}\n", "line 2: ',81' looks like"},
        {"a: 1\n// why\nc: 3\n", "line 2: a comment starts with '#'"},
        {"```yaml\na: 1\n```\n", "line 1: remove the ``` lines"},
        {"a:\xc2\xa0x\nb: 2\n", "line 1: it has a no-break space"},
        {"My first run\n\nc: 3\n", "line 1: a line needs 'key: value', or a '#'"},
        {"a: 1\nb: \"C:\\data\"\n", "line 2: put text with backslashes in single quotes"},
        {"a: 1\nb: x: y\n", "line 2: put a value that has ': ' in quotes"},
        {"a: 1\n b: 2\n", "line 2: check that the line is indented"},
        {"a:\n    b: 1\n  c: 2\n", "line 3: check that the line is indented"},
        {"a: 1\nb: 'open\nc: 3\n", "line 2: found unexpected end of stream"},
        {"a: 1\nb: caf\xe9 noir\n", "line 2: this is not text"},
        {"a: 1\nb: \"\\0\"\n", "line 2: text cannot hold a zero byte"},
        {"a: 1\n[b]: 2\n", "line 2: a key must be plain text"},
        {"a: 1\n---\nb: 2\n", "line 3: a second document"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const char *message = nested(t, "run.yml: ", "", 0, cases[i][1], "");
        CHECK_REFUSED(parse(t, cases[i][0]), message);
    }
}

TEST(a_flood_of_directives_is_refused) {
    char *text = test_allocate(t, 1 << 20), *end = text;
    for (int i = 0; i < 40000; i++) end += sprintf(end, "%%TAG !t%d! x:\n", i);
    stpcpy(end, "---\na: 1\n");
    CHECK_REFUSED(parse(t, text), "too many %TAG directives");
}

// Under the sanitizers this also shows that no failure path leaks.
TEST(damaged_text_gives_a_tree_or_a_message) {
    static const char sample[] = "base: &b\n  n: !!float 1e5\n  net: [64, {pi: 'x'}]\n"
                                 "run:\n  <<: *b\n  list:\n  - &c \"q\"\n  - *c\n";
    static const char marks[] = "&*!<:-,[]{}'\"#|>?% \t\n\r\xff";
    HlRng rng = hl_rng(1, 0, 0, 0);
    int refused = 0, trials = 5000;
    for (int trial = 0; trial < trials; trial++) {
        char text[sizeof sample];
        memcpy(text, sample, sizeof sample);
        for (int i = 0; i <= trial % 3; i++) {
            int at = hl_rng_below(&rng, sizeof sample - 1);
            text[at] = marks[hl_rng_below(&rng, sizeof marks - 1)];
        }
        t->error = (Error){0};
        json_t *tree = parse(t, text);
        json_decref(tree);
        refused += !tree;
        CHECK_THAT(tree || (t->error.kind == ERROR_INPUT &&
                            strstr(t->error.message, "run.yml: line ") == t->error.message),
                   "'%s' gave '%s'", text, t->error.message);
    }
    CHECK(refused > 0 && refused < trials);
}
