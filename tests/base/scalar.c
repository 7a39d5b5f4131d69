#include "base/scalar.h"

#include "tests/base/support.h"

TEST(plain_text_takes_the_type_it_spells) {
    static const char *const cases[][2] = {
        {"0", "0"},       {"-12", "-12"},      {"+1_000_000", "1000000"},
        {"1e7", "1e7"},   {"2.5E-4", "25e-5"}, {"-.5", "-0.5"},
        {"3.", "3.0"},    {"TRUE", "true"},    {"Yes", "true"},
        {"on", "true"},   {"False", "false"},  {"NO", "false"},
        {"off", "false"}, {"", "null"},        {"~", "null"},
        {"Null", "null"}, {"None", "null"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        CHECK_THAT(is_json(t, scalar_plain(cases[i][0]), cases[i][1]), "%s", cases[i][0]);
}

TEST(integers_are_exact_up_to_64_bits) {
    CHECK_OK(is_json(t, scalar_number("9223372036854775807"), "9223372036854775807"));
    CHECK_OK(is_json(t, scalar_number("-9223372036854775808"), "-9223372036854775808"));
    CHECK_OK(is_json(t, scalar_number("9223372036854775808"), "9223372036854775808.0"));
}

TEST(what_only_resembles_a_number_stays_text) {
    const char *const texts[] = {"007",
                                 "0x10",
                                 "0,99",
                                 "1 000",
                                 "1.2.3",
                                 "2024-01-02",
                                 "12:30",
                                 "1e",
                                 "e5",
                                 "-",
                                 ".",
                                 "_1",
                                 "1_",
                                 "1__0",
                                 "1e999",
                                 ".inf",
                                 "nan",
                                 "n",
                                 nested(t, "", "1", 1000, "", "")};
    for (int i = 0; i < COUNT_OF(texts); i++)
        CHECK_THAT(is_json(t, scalar_plain(texts[i]), nested(t, "", "'", 1, texts[i], "'")), "%s",
                   texts[i]);
}
