// The repeatable elementary functions against the C library's, in double precision.
#include "hotloop/maths.h"
#include "tests/support/harness.h"

// Visits floats of both signs and every exponent.
#define EACH_FLOAT(x)                                                                              \
    for (uint64_t bits = 0; bits >> 32 == 0 && ((x) = hl_bits_float((uint32_t)bits), true);        \
         bits += 4099)

TEST(each_is_within_its_stated_error) {
    float x;
    EACH_FLOAT(x) {
        double wide = x;
        if (fabsf(x) <= 1e5f) {
            CHECK_NEAR(hl_sin(x), sin(wide), 4e-7);
            CHECK_NEAR(hl_cos(x), cos(wide), 4e-7);
        }
        if (fabsf(x) <= 87) CHECK_NEAR(hl_exp(x) / exp(wide), 1, 4e-7);
        if (x > 0 && isfinite(x)) CHECK_NEAR(hl_log(x), log(wide), 4e-7 * fabs(log(wide)));
        if (!isnan(x)) CHECK_NEAR(hl_tanh(x), tanh(wide), 4e-7 * fabs(tanh(wide)));
    }
}

TEST(limits_and_nan_come_through) {
    CHECK(hl_exp(-200) == 0 && hl_exp(-INFINITY) == 0 && hl_exp(0) == 1 && isinf(hl_exp(100)));
    CHECK(hl_log(0) == -INFINITY && hl_log(1) == 0 && hl_log(INFINITY) == INFINITY &&
          isnan(hl_log(-1)));
    CHECK(isnan(hl_exp(NAN)) && isnan(hl_log(NAN)) && isnan(hl_tanh(NAN)) && isnan(hl_sin(NAN)));
    CHECK(isnan(hl_clamp(NAN, 0, 1)) && !hl_is_finite(NAN) && !hl_is_finite(-INFINITY));
}
