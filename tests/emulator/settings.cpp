#include "tests/emulator/settings.h"

#include <charconv>
#include <cstdlib>
#include <string>

#include "tests/emulator/fault.h"

namespace emulator {

static std::string text(const char *variable, const char *fallback) {
    const char *value = getenv(variable);
    return value && *value ? value : fallback;
}

static int number(const char *variable, const char *fallback, int low, int high) {
    std::string given = text(variable, fallback);
    const char *end = given.data() + given.size();
    int value = 0;
    auto parsed = std::from_chars(given.data(), end, value);
    if (parsed.ec != std::errc() || parsed.ptr != end || value < low || value > high)
        fault("%s is '%s'; give a whole number from %d to %d", variable, given.c_str(), low, high);
    return value;
}

static Order read_order() {
    std::string given = text("HOTLOOP_EMULATOR_ORDER", "shuffled");
    if (given == "forward") return Order::forward;
    if (given == "reverse") return Order::reverse;
    if (given == "shuffled") return Order::shuffled;
    fault("HOTLOOP_EMULATOR_ORDER is '%s'; give forward, reverse or shuffled", given.c_str());
}

static Architecture read_architecture() {
    const Architecture known[] = {{75, 1024, 64 << 10, 64 << 10},
                                  {80, 2048, 163 << 10, 164 << 10},
                                  {90, 2048, 227 << 10, 228 << 10}};
    std::string given = text("HOTLOOP_EMULATOR_CAPABILITY", "90");
    for (const Architecture &architecture : known)
        if (given == std::to_string(architecture.capability)) return architecture;
    fault("HOTLOOP_EMULATOR_CAPABILITY is '%s'; give 75, 80 or 90", given.c_str());
}

const Settings &settings() {
    static const Settings read = {read_order(),
                                  (uint64_t)number("HOTLOOP_EMULATOR_SEED", "0", 0, INT32_MAX),
                                  read_architecture(),
                                  number("HOTLOOP_EMULATOR_DEVICES", "1", 0, 64),
                                  number("HOTLOOP_EMULATOR_PROCESSORS", "2", 1, 1024),
                                  (size_t)number("HOTLOOP_EMULATOR_MEMORY_MIB", "4096", 1, 1 << 20)
                                      << 20,
                                  number("HOTLOOP_EMULATOR_CUBLAS", "1", 0, 1) == 1,
                                  number("HOTLOOP_EMULATOR_EAGER", "0", 0, 1) == 1};
    return read;
}

} // namespace emulator
