#include "base/text.h"

#include <float.h>

#include "tests/base/support.h"

static const char *nearest(const char *typed) {
    static const char *const words[] = {"n_steps", "n_epochs", "n_envs", "gamma", "gae_lambda"};
    Suggestion suggestion = {.typed = typed};
    for (int i = 0; i < COUNT_OF(words); i++) suggestion_offer(&suggestion, words[i]);
    return suggestion.best ? suggestion.best : "(none)";
}

TEST(the_nearest_word_is_suggested_if_it_is_near) {
    CHECK_TEXT(nearest("n_step"), "n_steps");
    CHECK_TEXT(nearest("n_env"), "n_envs");
    CHECK_TEXT(nearest("gamam"), "gamma");
    CHECK_TEXT(nearest("N-EPOCHS"), "n_epochs");
    CHECK_TEXT(nearest("lambda"), "gae_lambda");
    CHECK_TEXT(nearest("seed"), "(none)");
    CHECK_TEXT(nearest("n"), "(none)");
    CHECK_TEXT(nearest(""), "(none)");
    CHECK_TEXT(nearest(nested(t, "", "gamma", 1000, "", "")), "(none)");
    CHECK_TEXT(suggestion_text(&(Suggestion){.typed = "x"}).text, "");
}

TEST(sizes_change_unit_where_they_would_round_up) {
    CHECK_TEXT(text_bytes(0).text, "0 B");
    CHECK_TEXT(text_bytes(1023).text, "1023 B");
    CHECK_TEXT(text_bytes(1536).text, "1.5 KiB");
    CHECK_TEXT(text_bytes((1 << 20) - 1).text, "1.0 MiB");
    CHECK_TEXT(text_bytes(0x1p72).text, "4096.0 EiB");
}

TEST(counts_keep_three_digits) {
    CHECK_TEXT(text_count(950).text, "950");
    CHECK_TEXT(text_count(999.6).text, "1.00K");
    CHECK_TEXT(text_count(9996).text, "10.0K");
    CHECK_TEXT(text_count(-12345).text, "-12.3K");
    CHECK_TEXT(text_count(99960).text, "100K");
    CHECK_TEXT(text_count(999999).text, "1.00M");
    CHECK_TEXT(text_count(1.2e9).text, "1.20B");
}

TEST(durations_read_like_a_clock) {
    CHECK_TEXT(text_duration(7.4).text, "0:07");
    CHECK_TEXT(text_duration(59.6).text, "1:00");
    CHECK_TEXT(text_duration(3723).text, "1:02:03");
    CHECK_TEXT(text_duration(-5).text, "0:00");
    CHECK_TEXT(text_duration(INFINITY).text, "-:--");
    CHECK_TEXT(text_duration(NAN).text, "-:--");
}

TEST(floats_are_short) {
    CHECK_TEXT(text_float(0.1f).text, "0.1");
    CHECK_TEXT(text_float(100).text, "100");
    CHECK_TEXT(text_float(-2.5e-5f).text, "-2.5e-05");
    CHECK_TEXT(text_float(FLT_MAX).text, "3.4028235e+38");
    CHECK_OK(is_json(t, text_json_float(0.99f), "0.99"));
}

TEST(every_float_comes_back_from_its_text) {
    HlRng rng = hl_rng(4, 0, 0, 0);
    for (int trial = 0; trial < 20000; trial++) {
        uint32_t bits = hl_rng_bits(&rng);
        float value;
        memcpy(&value, &bits, sizeof value);
        CHECK_THAT(isnan(value) || (float)strtod(text_float(value).text, NULL) == value, "%a",
                   value);
    }
}

TEST(a_long_value_is_cut_between_characters) {
    for (int letters = 0; letters < 100; letters++) {
        const char *start = nested(t, "", "x", letters, "", "");
        json_t *value = json_string(nested(t, start, "\xe2\x82\xac", 40, "", ""));
        ShortText shown = text_value(value);
        json_t *valid = json_string(shown.text);
        json_decref(value);
        json_decref(valid);
        size_t length = strlen(shown.text);
        CHECK(valid && length > 80 && length < sizeof shown.text);
        CHECK_TEXT(shown.text + length - 3, "...");
    }
}

TEST(anything_becomes_valid_json) {
    CHECK_OK(is_json(t, text_json_number(1.5), "1.5"));
    CHECK_OK(is_json(t, text_json_number(-INFINITY), "null"));
    CHECK_OK(is_json(t, text_json_float(NAN), "null"));
    CHECK_OK(is_json(t, text_json_string(NULL), "null"));
    CHECK_OK(is_json(t, text_json_string("\xc3\xa9 \xe9t\xe9 \xed\xa0\x80 \xe2\x82"),
                     "'\\u00e9 ?t? ??? ?\?'"));
}
