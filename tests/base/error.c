#include "base/error.h"

#include "tests/base/support.h"

TEST(context_goes_before_the_cause_and_keeps_its_kind) {
    CHECK(!FAIL_INPUT(&t->error, "100%% of %s", "a%sb"));
    CHECK(!FAIL_WITHIN(&t->error, "line %d", 7));
    CHECK_TEXT(t->error.message, "line 7: 100% of a%sb");
    CHECK(t->error.kind == ERROR_INPUT);
    CHECK(!FAIL_RUNTIME(&t->error, "other") && t->error.kind == ERROR_RUNTIME);
}

TEST(a_long_message_is_cut_at_its_end) {
    error_set(&t->error, ERROR_INPUT, "%s", nested(t, "cause ", "x", 5000, "", ""));
    error_prefix(&t->error, "file");
    CHECK(strlen(t->error.message) == sizeof t->error.message - 1);
    CHECK(strncmp(t->error.message, "file: cause x", 13) == 0);
}
