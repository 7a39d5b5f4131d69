// Parses an instruction as nvdisasm prints it: "@!P0 IADD3.X R4, R2, ~UR5, RZ, P1, !PT".
#include <algorithm>
#include <cstring>
#include <optional>
#include <string_view>

#include "tests/emulator/machine/warp.h"

namespace emulator::machine {

using Text = std::string_view;

static bool take_prefix(Text &text, Text prefix) {
    if (text.substr(0, prefix.size()) != prefix) return false;
    text.remove_prefix(prefix.size());
    return true;
}

static std::vector<Text> split(Text text, const char *separators) {
    std::vector<Text> parts;
    for (size_t begin; (begin = text.find_first_not_of(separators)) != Text::npos;) {
        text.remove_prefix(begin);
        parts.push_back(text.substr(0, text.find_first_of(separators)));
        text.remove_prefix(parts.back().size());
    }
    return parts;
}

// The text is followed by something that is no digit, as it lies within a whole instruction.
static int64_t number_in(Text text, int base = 0) { return strtoll(text.data(), nullptr, base); }

static std::optional<Predicate> parse_predicate(Text text) {
    bool inverted = take_prefix(text, "!"), uniform = take_prefix(text, "U");
    if (text.size() != 2 || text[0] != 'P') return {};
    if (text[1] == 'T') return Predicate{TRUE_PREDICATE, inverted};
    if (!isdigit(text[1])) return {};
    return Predicate{(uint8_t)(text[1] - '0' + (uniform ? FIRST_UNIFORM_PREDICATE : 0)), inverted};
}

static std::optional<uint16_t> parse_register(Text text) {
    bool uniform = take_prefix(text, "U");
    if (!take_prefix(text, "R")) return {};
    if (text[0] == 'Z') return ZERO_ROW;
    return number_in(text, 10) + (uniform ? FIRST_UNIFORM_ROW : 0);
}

// "[R2.64+UR4+-0x20]". The opcode says how wide the address is.
static bool parse_address(Text text, Operand &operand) {
    for (Text term : split(text, "[]+")) {
        std::optional<uint16_t> row = parse_register(term);
        if (!row) operand.number = number_in(term);
        else if (term.find(".X") != Text::npos) return false;
        else (term[0] == 'U' ? operand.uniform_row : operand.row) = *row;
    }
    return true;
}

static bool parse_special(Text text, Operand &operand) {
    // Without clusters, a block's index in its cluster is zero.
    static const std::map<Text, Special> names = {{"SRZ", Special::zero},
                                                  {"SR_CgaCtaId", Special::zero},
                                                  {"SR_TID.X", Special::thread_x},
                                                  {"SR_TID.Y", Special::thread_y},
                                                  {"SR_TID.Z", Special::thread_z},
                                                  {"SR_CTAID.X", Special::block_x},
                                                  {"SR_CTAID.Y", Special::block_y},
                                                  {"SR_CTAID.Z", Special::block_z},
                                                  {"SR_LANEID", Special::lane},
                                                  {"SR_LTMASK", Special::lanes_below},
                                                  {"SR_SWINHI", Special::shared_window},
                                                  {"SR_GLOBALTIMERLO", Special::timer}};
    auto found = names.find(text);
    if (found != names.end()) operand.special = found->second;
    return found != names.end();
}

static bool parse_selectors(Text text, Operand &operand) {
    std::vector<Text> parts = split(text, ".|");
    for (auto part = parts.begin() + 1; part != parts.end(); part++) {
        if (part->size() == 2 && (*part)[0] == 'B') operand.shift = 8 * ((*part)[1] - '0');
        else if (*part == "H1") operand.shift = 16;
        else if (*part != "reuse" && *part != "ROW" && *part != "COL") return false;
    }
    return true;
}

// The text of a floating-point number loses the payload of a NaN, so its bits are taken from
// `encoded`.
static bool parse_operand(Text text, uint32_t encoded, Symbols &symbols, Operand &operand) {
    Text digits = text.substr(text[0] == '-' || text[0] == '+');
    if (isdigit(digits[0]) || digits == "INF" || digits == "QNAN" || digits == "SNAN") {
        operand.number = digits.substr(0, 2) == "0x" ? number_in(text) : encoded;
        Row &row = symbols.immediates[(uint32_t)operand.number];
        std::fill_n(row.lanes, WARP_LANES, (uint32_t)operand.number);
        operand.immediate = &row;
        return true;
    }
    if (take_prefix(text, "`(")) {
        auto label = symbols.labels.find(text.substr(0, text.size() - 1));
        if (label != symbols.labels.end()) operand.number = label->second;
        return label != symbols.labels.end();
    }
    if (take_prefix(text, "desc[")) return parse_address(text.substr(text.find(']')), operand);
    if (take_prefix(text, "c[")) {
        operand.bank = number_in(text);
        return parse_address(text.substr(text.find(']')), operand);
    }
    if (text[0] == '[') return parse_address(text, operand);
    if (text[0] == 'S') return parse_special(text, operand);
    if (text == "PR") return true; // all predicates
    if (take_prefix(text, "B")) return operand.number = number_in(text, 10), isdigit(text[0]);
    operand.negated = take_prefix(text, "-");
    operand.inverted = take_prefix(text, "~");
    operand.absolute = take_prefix(text, "|");
    std::optional<uint16_t> row = parse_register(text);
    if (row) operand.row = *row;
    return row && parse_selectors(text, operand);
}

static bool parse_operands(const std::vector<Text> &words, uint32_t encoded, Symbols &symbols,
                           Instruction &in) {
    auto last = std::find_if_not(words.rbegin(), words.rend(), parse_predicate).base();
    size_t leading = 0, trailing = 0;
    for (auto word = words.begin(); word != words.end(); word++) {
        if (std::optional<Predicate> predicate = parse_predicate(*word)) {
            if (word < last ? leading == std::size(in.leading) : trailing == std::size(in.trailing))
                return false;
            (word < last ? in.leading[leading++] : in.trailing[trailing++]) = *predicate;
            continue;
        }
        // Only a load reads constant memory on sm_90.
        if (in.operand_count == std::size(in.operands) ||
            (word->find("c[0x") != Text::npos && in.text.find("LDC") == Text::npos) ||
            !parse_operand(*word, encoded, symbols, in.operands[in.operand_count++]))
            return false;
    }
    return true;
}

static void apply_modifier(Text name, Instruction &in) {
    constexpr uint32_t ORDERED = IF_LESS | IF_EQUAL | IF_GREATER;
    static const std::map<Text, uint32_t> flags = {{"X", CARRY_IN},
                                                   {"EX", CARRY_IN},
                                                   {"HI", HIGH},
                                                   {"L", LEFT},
                                                   {"W", WRAP},
                                                   {"SX32", SIGN_EXTENDED},
                                                   {"FTZ", FLUSH_TO_ZERO},
                                                   {"SAT", SATURATE},
                                                   {"RP", ROUND_UPWARD},
                                                   {"CEIL", ROUND_UPWARD},
                                                   {"RM", ROUND_DOWNWARD},
                                                   {"FLOOR", ROUND_DOWNWARD},
                                                   {"RZ", ROUND_TO_ZERO},
                                                   {"TRUNC", ROUND_TO_ZERO},
                                                   {"OR", COMBINE_OR},
                                                   {"XOR", COMBINE_XOR},
                                                   {"LT", IF_LESS},
                                                   {"LTU", IF_LESS | IF_NAN},
                                                   {"EQ", IF_EQUAL},
                                                   {"EQU", IF_EQUAL | IF_NAN},
                                                   {"GT", IF_GREATER},
                                                   {"GTU", IF_GREATER | IF_NAN},
                                                   {"LE", IF_LESS | IF_EQUAL},
                                                   {"LEU", IF_LESS | IF_EQUAL | IF_NAN},
                                                   {"GE", IF_GREATER | IF_EQUAL},
                                                   {"GEU", IF_GREATER | IF_EQUAL | IF_NAN},
                                                   {"NE", IF_LESS | IF_GREATER},
                                                   {"NEU", IF_LESS | IF_GREATER | IF_NAN},
                                                   {"NUM", ORDERED},
                                                   {"NAN", IF_NAN},
                                                   {"F64", DOUBLE},
                                                   {"RELU", RELU}};
    if (auto flag = flags.find(name); flag != flags.end()) in.modifiers |= flag->second;
    // A type or a size: U8, S16, 64.
    bool is_unsigned = take_prefix(name, "U");
    if (!is_unsigned) take_prefix(name, "S");
    if (name != "8" && name != "16" && name != "32" && name != "64" && name != "128") return;
    in.bytes = number_in(name, 10) / 8;
    if (is_unsigned) in.modifiers |= UNSIGNED;
}

// The one whose name is the longest start of the mnemonic.
static const Opcode *find_opcode(Text mnemonic) {
    static const std::map<Text, const Opcode *> by_name = [] {
        std::map<Text, const Opcode *> all;
        for (const auto *table :
             {&control_opcodes, &float_opcodes, &integer_opcodes, &memory_opcodes, &tensor_opcodes})
            for (const Opcode &opcode : *table) all[opcode.name] = &opcode;
        return all;
    }();
    for (size_t end = mnemonic.size(); end != Text::npos; end = mnemonic.rfind('.', end - 1))
        if (auto found = by_name.find(mnemonic.substr(0, end)); found != by_name.end())
            return found->second;
    return nullptr;
}

// UIADD3 and its kin are the ordinary instructions, on uniform registers.
static const Opcode *parse_mnemonic(Text mnemonic, Instruction &in) {
    bool uniform = take_prefix(mnemonic, "U");
    const Opcode *opcode = find_opcode(mnemonic);
    if (!opcode) return nullptr;
    in.unit = uniform ? Unit::uniform : opcode->unit;
    const std::vector<Text> allowed = split(opcode->modifiers, " ");
    for (Text modifier : split(mnemonic.substr(strlen(opcode->name)), ".")) {
        if (!std::count(allowed.begin(), allowed.end(), modifier)) return nullptr;
        apply_modifier(modifier, in);
    }
    return opcode;
}

static void unknown(Warp &warp, const Instruction &) { warp.fail("unknown instruction"); }

bool is_known(const Instruction &instruction) { return instruction.execute != unknown; }

Instruction decode(const std::string &text, const uint8_t *encoding, Symbols &symbols) {
    uint64_t halves[2];
    memcpy(halves, encoding, sizeof halves);
    auto bits = [&](int first, int count) {
        return (uint8_t)(halves[1] >> first & ((1u << count) - 1));
    };
    Instruction in = {};
    in.schedule = {bits(41, 4), bits(46, 3), bits(49, 3), bits(52, 6)};
    in.text = text;

    std::vector<Text> words = split(text, " ,");
    if (words[0][0] == '@') {
        in.guard = parse_predicate(words[0].substr(1)).value();
        words.erase(words.begin());
    }
    const Opcode *opcode = parse_mnemonic(words[0], in);
    words.erase(words.begin());
    in.execute =
        opcode && parse_operands(words, halves[0] >> 32, symbols, in) ? opcode->execute : unknown;
    // Lanes that fail this one's guard count as diverged, and jump with the rest.
    if (opcode && Text(opcode->name) == "BRA.DIV") std::swap(in.guard, in.leading[0]);
    return in;
}

} // namespace emulator::machine
