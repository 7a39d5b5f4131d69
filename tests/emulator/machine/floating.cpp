// Floating-point arithmetic and conversions. All are exact but MUFU's approximations, in whose
// place stand the host's functions.
#include <cfenv>
#include <cmath>
#include <limits>

#include "tests/emulator/bf16.h"
#include "tests/emulator/machine/warp.h"
#include "tests/emulator/tanh.h"

namespace emulator::machine {

constexpr uint32_t CANONICAL_NAN = 0x7fffffff;

template <typename Value> EMULATOR_INLINE void write_float(Warp &w, const Value &value) {
    const Instruction &in = *w.current;
    const uint32_t keep_of_subnormal = in.has(FLUSH_TO_ZERO) ? SIGN_BIT : ~0u;
    const bool saturates = in.has(SATURATE);
    w.write(in.operands[0], [&](uint32_t l) {
        float x = value(l);
        if (saturates) x = x > 0 ? (x < 1 ? x : 1) : 0;
        auto bits = __builtin_bit_cast(uint32_t, x);
        return x != x ? CANONICAL_NAN : bits & EXPONENT_BITS ? bits : bits & keep_of_subnormal;
    });
}

template <typename Value> EMULATOR_INLINE void write_double(Warp &w, const Value &value) {
    w.write_wide(w.current->operands[0],
                 [&](uint32_t l) { return __builtin_bit_cast(uint64_t, (double)value(l)); });
}

// Calls `body(source, write)` with the ways to read and write the type.
template <bool IS_DOUBLE, typename Body> EMULATOR_INLINE void with_type(Warp &w, const Body &body) {
    if constexpr (IS_DOUBLE)
        body([&](int i) { return w.real64(w.current->operands[i]); },
             [&](const auto &value) { write_double(w, value); });
    else
        body([&](int i) { return w.real(w.current->operands[i]); },
             [&](const auto &value) { write_float(w, value); });
}

// Runs a handler under the instruction's rounding mode. It is called through a pointer that the
// compiler cannot see, so that no arithmetic moves across the change.
template <Handler HANDLER> static void rounded(Warp &w, const Instruction &in) {
    if (!in.has(ROUND_UPWARD | ROUND_DOWNWARD | ROUND_TO_ZERO)) return HANDLER(w, in);
    const volatile Handler opaque = HANDLER;
    fesetround(in.has(ROUND_UPWARD)     ? FE_UPWARD
               : in.has(ROUND_DOWNWARD) ? FE_DOWNWARD
                                        : FE_TOWARDZERO);
    opaque(w, in);
    fesetround(FE_TONEAREST);
}

enum class Arithmetic { add, multiply, multiply_add, whole_number };
template <bool IS_DOUBLE, Arithmetic KIND> static void arithmetic(Warp &w, const Instruction &) {
    with_type<IS_DOUBLE>(w, [](auto source, auto write) {
        const auto a = source(1), b = source(2), c = source(3);
        write([=](uint32_t l) {
            if constexpr (KIND == Arithmetic::add) return a(l) + b(l);
            else if constexpr (KIND == Arithmetic::multiply) return a(l) * b(l);
            else if constexpr (KIND == Arithmetic::multiply_add) return std::fma(a(l), b(l), c(l));
            else return std::nearbyint(a(l));
        });
    });
}

template <typename Source>
EMULATOR_INLINE uint32_t compare_lanes(const Instruction &in, const Source &a, const Source &b) {
    const bool less = in.has(IF_LESS), equal = in.has(IF_EQUAL), greater = in.has(IF_GREATER),
               nan = in.has(IF_NAN);
    return lanes_where([=](uint32_t l) {
        const auto x = a(l), y = b(l);
        return (less & (x < y)) | (equal & (x == y)) | (greater & (x > y)) |
               (nan & __builtin_isunordered(x, y));
    });
}

template <bool IS_DOUBLE> static void compare(Warp &w, const Instruction &in) {
    with_type<IS_DOUBLE>(w, [&](auto source, auto) {
        const uint32_t outcome = compare_lanes(in, source(0), source(1));
        w.set_comparison(outcome, ~outcome);
    });
}

// The outcome as 1.0 or 0.0.
static void compare_to_float(Warp &w, const Instruction &in) {
    const uint32_t outcome =
        w.combined(compare_lanes(in, w.real(in.operands[1]), w.real(in.operands[2])));
    write_float(w, [=](uint32_t l) { return (float)(outcome >> l & 1); });
}

// Whether a is the extreme of two doubles, and whether both are NaN.
template <bool MAXIMUM> static void choose_double(Warp &w, const Instruction &in) {
    const Double a = w.real64(in.operands[0]), b = w.real64(in.operands[1]);
    w.set_comparison(lanes_where([=](uint32_t l) {
                         if (a(l) == b(l)) return std::signbit(a(l)) != MAXIMUM;
                         return std::isnan(b(l)) || (MAXIMUM ? a(l) > b(l) : a(l) < b(l));
                     }),
                     lanes_where([=](uint32_t l) { return std::isnan(a(l)) && std::isnan(b(l)); }));
}

// The minimum where the predicate is true. Zeros are ordered by sign, and only .NAN passes a NaN
// on.
static void extreme(Warp &w, const Instruction &in) {
    const Float a = w.real(in.operands[1]), b = w.real(in.operands[2]);
    const uint32_t minimum = w.test(in.trailing[0]);
    const bool passes_nan = in.has(IF_NAN);
    write_float(w, [=](uint32_t l) {
        const float x = a(l), y = b(l);
        const uint32_t less = (x < y) | ((x == y) & (a.bits(l) >> 31));
        const bool first = x != x ? passes_nan : y != y ? !passes_nan : less == (minimum >> l & 1);
        return first ? x : y;
    });
}

// It also moves the halves of doubles, so it changes no NaN.
static void select(Warp &w, const Instruction &in) {
    const Float a = w.real(in.operands[1]), b = w.real(in.operands[2]);
    const uint32_t first = w.test(in.trailing[0]);
    w.write(in.operands[0],
            [=](uint32_t l) { return b.bits(l) ^ ((a.bits(l) ^ b.bits(l)) & -(first >> l & 1)); });
}

// Whether a / b needs the division's slow path, which is right for all numbers.
static void check_division(Warp &w, const Instruction &in) {
    const Float a = w.real(in.operands[0]), b = w.real(in.operands[1]);
    w.set(in.leading[0], lanes_where([=](uint32_t l) {
              const int32_t x = a.bits(l) >> 23 & 0xff, y = b.bits(l) >> 23 & 0xff;
              return (x < 25) | (x == 255) | (y < 2) | (y > 252) | (std::abs(x - y) > 124);
          }));
}

// These take subnormal numbers as zero, and give none.
template <float FUNCTION(float)> static void approximate(Warp &w, const Instruction &in) {
    const Float a = w.real(in.operands[1], true);
    write_float(w, [=](uint32_t l) {
        const float x = FUNCTION(a(l));
        return std::fabs(x) < std::numeric_limits<float>::min() ? 0 * x : x;
    });
}

static float reciprocal(float x) { return 1 / x; }
static float root(float x) { return std::sqrt(x); }
static float inverse_root(float x) { return (float)(1 / std::sqrt((double)x)); }
static float power_of_two(float x) { return std::exp2(x); }
static float logarithm(float x) { return std::log2(x); }

static void hyperbolic_tangent(Warp &w, const Instruction &in) {
    const Float a = w.real(in.operands[1]);
    write_float(w, [=](uint32_t l) { return tanh_approx(a(l)); });
}

// On the upper halves of doubles.
template <bool ROOT> static void approximate_double(Warp &w, const Instruction &in) {
    const Float a = w.real(in.operands[1]);
    w.write(in.operands[0], [=](uint32_t l) {
        auto flush = [](double x) { return std::fpclassify(x) == FP_SUBNORMAL ? 0 * x : x; };
        const double x = flush(__builtin_bit_cast(double, (uint64_t)a.bits(l) << 32));
        return __builtin_bit_cast(uint64_t, flush(1 / (ROOT ? std::sqrt(x) : x))) >> 32;
    });
}

static void scale_for_ranks(Warp &w, const Instruction &in) {
    write_double(w, w.real(in.operands[1]));
}

static void narrow(Warp &w, const Instruction &in) {
    const Double a = w.real64(in.operands[1]);
    write_float(w, [=](uint32_t l) { return (float)a(l); });
}

// It saturates. NaN gives zero from a float to 32 bits, and otherwise the sign bit alone.
template <typename Whole> static Whole to_whole(double x, bool from_double) {
    using Limits = std::numeric_limits<Whole>;
    if (std::isnan(x))
        return from_double || sizeof(Whole) == 8 ? (Whole)(1ull << (8 * sizeof(Whole) - 1)) : 0;
    x = std::nearbyint(x);
    return x <= (double)Limits::min()   ? Limits::min()
           : x >= (double)Limits::max() ? Limits::max()
                                        : (Whole)x;
}

// Calls `body` with a zero of the instruction's integer type.
template <typename Body> static void with_integer_type(const Instruction &in, const Body &body) {
    const bool is_unsigned = in.has(UNSIGNED);
    if (in.bytes == 1) is_unsigned ? body(uint8_t{}) : body(int8_t{});
    if (in.bytes == 2) is_unsigned ? body(uint16_t{}) : body(int16_t{});
    if (in.bytes == 4) is_unsigned ? body(uint32_t{}) : body(int32_t{});
    if (in.bytes == 8) is_unsigned ? body(uint64_t{}) : body(int64_t{});
}

static void to_integer(Warp &w, const Instruction &in) {
    const bool from_double = in.has(DOUBLE);
    double x[WARP_LANES];
    EACH_LANE (l) x[l] = from_double ? w.real64(in.operands[1])(l) : w.real(in.operands[1])(l);
    with_integer_type(in, [&](auto zero) {
        auto value = [&](uint32_t l) { return to_whole<decltype(zero)>(x[l], from_double); };
        if (sizeof zero == 8) w.write_wide(in.operands[0], value);
        else w.write(in.operands[0], value);
    });
}

static void from_integer(Warp &w, const Instruction &in) {
    const Operand &x = in.operands[1];
    with_integer_type(in, [&](auto zero) {
        using Whole = decltype(zero);
        Whole values[WARP_LANES];
        EACH_LANE (l)
            values[l] = (Whole)(sizeof zero == 8 ? w.wide(x)(l) : w.words(x)[l] >> x.shift);
        if (in.has(DOUBLE)) write_double(w, [&](uint32_t l) { return (double)values[l]; });
        else write_float(w, [&](uint32_t l) { return (float)values[l]; });
    });
}

static void pack_bf16(Warp &w, const Instruction &in) {
    const Float high = w.real(in.operands[1]), low = w.real(in.operands[2]);
    const bool relu = in.has(RELU);
    auto half = [=](float x) { return to_bf16(relu & (x <= 0) ? 0 : x); };
    w.write(in.operands[0], [=](uint32_t l) { return half(high(l)) << 16 | half(low(l)); });
}

// A pair of numbers in the text is one word, and counts as two operands. The sum is rounded to fp32
// on the way, which changes the result only next to a tie.
template <bool ADDS> static void multiply_bf16(Warp &w, const Instruction &in) {
    auto pairs = [&](int i) {
        const Operand &x = in.operands[i];
        return Integer{w.words(x), x.negated ? 0x80008000 : 0, 0};
    };
    const Integer a = pairs(1), b = pairs(2), c = pairs(in.operands[2].immediate ? 4 : 3);
    w.write(in.operands[0], [=](uint32_t l) {
        auto half = [=](int shift) {
            return to_bf16(std::fma(from_bf16(a(l) >> shift), from_bf16(b(l) >> shift),
                                    ADDS ? from_bf16(c(l) >> shift) : -0.0f));
        };
        return half(16) << 16 | half(0);
    });
}

// The compiler moves a number by adding it to -0 x 0 in fp16, and uses this for nothing else.
static void move_halves(Warp &w, const Instruction &in) {
    if (in.operands[1].row != ZERO_ROW || in.operands[2].row != ZERO_ROW)
        w.fail("unknown instruction");
    w.write(in.operands[0], w.integer(in.operands[3]));
}

#define COMPARISONS "LT LE EQ NE GE GT LTU LEU EQU NEU GEU GTU NUM NAN AND OR XOR"
#define TYPES "U8 S8 U16 S16 U32 S32 U64 S64 F64"

const std::initializer_list<Opcode> float_opcodes = {
    {"DADD", "RM RP RZ", Unit::fp64, rounded<arithmetic<true, Arithmetic::add>>},
    {"DFMA", "RM RP RZ", Unit::fp64, rounded<arithmetic<true, Arithmetic::multiply_add>>},
    {"DMUL", "RM RP RZ", Unit::fp64, rounded<arithmetic<true, Arithmetic::multiply>>},
    {"DSETP", COMPARISONS, Unit::fp64, compare<true>},
    {"DSETP.MAX", "AND", Unit::fp64, choose_double<true>},
    {"DSETP.MIN", "AND", Unit::fp64, choose_double<false>},
    {"F2F.F32.F64", "RM RP RZ", Unit::special, rounded<narrow>},
    {"F2F.F64.F32", "", Unit::special, scale_for_ranks},
    {"F2FP", "RELU BF16 F32 PACK_AB", Unit::alu, pack_bf16},
    {"F2I", TYPES " FTZ NTZ CEIL FLOOR TRUNC", Unit::special, rounded<to_integer>},
    {"FADD", "FTZ SAT RM RP RZ", Unit::fp32, rounded<arithmetic<false, Arithmetic::add>>},
    {"FCHK", "", Unit::special, check_division},
    {"FFMA", "FTZ SAT RM RP RZ", Unit::fp32, rounded<arithmetic<false, Arithmetic::multiply_add>>},
    {"FMNMX", "FTZ NAN", Unit::alu, extreme},
    {"FMUL", "FTZ SAT RM RP RZ", Unit::fp32, rounded<arithmetic<false, Arithmetic::multiply>>},
    {"FRND", "FTZ CEIL FLOOR TRUNC", Unit::special,
     rounded<arithmetic<false, Arithmetic::whole_number>>},
    {"FRND.F64", "CEIL FLOOR TRUNC", Unit::special,
     rounded<arithmetic<true, Arithmetic::whole_number>>},
    {"FSEL", "", Unit::alu, select},
    {"FSET.BF", COMPARISONS " FTZ", Unit::alu, compare_to_float},
    {"FSETP", COMPARISONS " FTZ", Unit::alu, compare<false>},
    {"HFMA2.BF16_V2", "", Unit::multiply, multiply_bf16<true>},
    {"HFMA2.MMA", "", Unit::multiply, move_halves},
    {"HMUL2.BF16_V2", "", Unit::multiply, multiply_bf16<false>},
    {"I2F", TYPES " RM RP RZ", Unit::special, rounded<from_integer>},
    {"I2FP.F32", "U32 S32 RZ", Unit::alu, rounded<from_integer>},
    {"MUFU.EX2", "", Unit::special, approximate<power_of_two>},
    {"MUFU.LG2", "", Unit::special, approximate<logarithm>},
    {"MUFU.RCP", "", Unit::special, approximate<reciprocal>},
    {"MUFU.RCP64H", "", Unit::special, approximate_double<false>},
    {"MUFU.RSQ", "", Unit::special, approximate<inverse_root>},
    {"MUFU.RSQ64H", "", Unit::special, approximate_double<true>},
    {"MUFU.SQRT", "", Unit::special, approximate<root>},
    {"MUFU.TANH", "", Unit::special, hyperbolic_tangent}};

} // namespace emulator::machine
