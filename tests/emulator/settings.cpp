#include "tests/emulator/settings.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <numeric>
#include <optional>
#include <sstream>
#include <string>

#include "tests/emulator/fault.h"

namespace emulator {

static std::string text(const char *variable, const char *fallback) {
    const char *value = getenv(variable);
    return value && *value ? value : fallback;
}

static std::optional<int> parse_number(const std::string &given, int low, int high) {
    const char *end = given.data() + given.size();
    int value = 0;
    auto parsed = std::from_chars(given.data(), end, value);
    if (parsed.ec != std::errc() || parsed.ptr != end || value < low || value > high) return {};
    return value;
}

static int number(const char *variable, const char *fallback, int low, int high) {
    std::string given = text(variable, fallback);
    if (std::optional<int> value = parse_number(given, low, high)) return *value;
    fault("%s is '%s'; give a whole number from %d to %d", variable, given.c_str(), low, high);
}

static std::vector<std::string> split(const std::string &list, char separator) {
    std::vector<std::string> fields;
    std::istringstream stream(list);
    for (std::string field; getline(stream, field, separator);) fields.push_back(field);
    return fields;
}

static Order read_order() {
    std::string given = text("HOTLOOP_EMULATOR_ORDER", "shuffled");
    if (given == "forward") return Order::forward;
    if (given == "reverse") return Order::reverse;
    if (given == "shuffled") return Order::shuffled;
    fault("HOTLOOP_EMULATOR_ORDER is '%s'; give forward, reverse or shuffled", given.c_str());
}

static bool read_execution() {
    std::string given = text("HOTLOOP_EMULATOR_EXECUTE", "source");
    if (given == "source" || given == "machine") return given == "machine";
    fault("HOTLOOP_EMULATOR_EXECUTE is '%s'; give source or machine", given.c_str());
}

// A multiprocessor has as much more shared memory than a block as it had before.
static Architecture limit_shared_memory(Architecture architecture) {
    const int most = (int)(architecture.shared_per_block >> 10);
    const int kib = number("HOTLOOP_EMULATOR_SHARED_KIB", std::to_string(most).c_str(), 48, most);
    architecture.shared_per_processor -= (size_t)(most - kib) << 10;
    architecture.shared_per_block = (size_t)kib << 10;
    return architecture;
}

static Architecture read_architecture() {
    const Architecture known[] = {{75, 1024, 64 << 10, 64 << 10},
                                  {80, 2048, 163 << 10, 164 << 10},
                                  {89, 1536, 99 << 10, 100 << 10},
                                  {90, 2048, 227 << 10, 228 << 10}};
    std::string given = text("HOTLOOP_EMULATOR_CAPABILITY", "90");
    for (const Architecture &architecture : known)
        if (given == std::to_string(architecture.capability))
            return limit_shared_memory(architecture);
    fault("HOTLOOP_EMULATOR_CAPABILITY is '%s'; give 75, 80, 89 or 90", given.c_str());
}

static int read_code() {
    std::string own = std::to_string(read_architecture().capability);
    return number("HOTLOOP_EMULATOR_CODE", own.c_str(), 75, 999);
}

static Trouble read_trouble() {
    const std::pair<const char *, Trouble::Kind> kinds[] = {
        {"exit", Trouble::exit}, {"stall", Trouble::stall}, {"error", Trouble::error}};
    std::string given = text("HOTLOOP_EMULATOR_NCCL_TROUBLE", "");
    if (given.empty()) return {};
    std::vector<std::string> fields = split(given, ':');
    if (fields.size() == 3) {
        std::optional<int> rank = parse_number(fields[1], 0, MAX_DEVICES - 1);
        std::optional<int> all_reduce = parse_number(fields[2], 1, INT32_MAX);
        for (const auto &[name, kind] : kinds)
            if (fields[0] == name && rank && all_reduce) return {kind, *rank, *all_reduce};
    }
    fault("HOTLOOP_EMULATOR_NCCL_TROUBLE is '%s'; give KIND:RANK:N, where KIND is exit, stall or "
          "error and N is from 1",
          given.c_str());
}

const Settings &settings() {
    static const Settings read = {read_order(),
                                  read_execution(),
                                  (uint64_t)number("HOTLOOP_EMULATOR_SEED", "0", 0, INT32_MAX),
                                  read_architecture(),
                                  read_code(),
                                  number("HOTLOOP_EMULATOR_DEVICES", "4", 0, MAX_DEVICES),
                                  number("HOTLOOP_EMULATOR_PROCESSORS", "2", 1, 1024),
                                  (size_t)number("HOTLOOP_EMULATOR_MEMORY_MIB", "4096", 1, 1 << 20)
                                      << 20,
                                  number("HOTLOOP_EMULATOR_CUBLAS", "1", 0, 1) == 1,
                                  number("HOTLOOP_EMULATOR_NCCL", "1", 0, 1) == 1,
                                  number("HOTLOOP_EMULATOR_NVRTC", "1", 0, 1) == 1,
                                  number("HOTLOOP_EMULATOR_EAGER", "0", 0, 1) == 1,
                                  read_trouble(),
                                  text("HOTLOOP_EMULATOR_NCCL_LOG", ""),
                                  text("HOTLOOP_EMULATOR_KERNEL_LOG", "")};
    return read;
}

CudnnState read_cudnn_state() {
    const char *const names[] = {"0", "1", "unfused", "declines", "wrong", "fails"};
    std::string given = text("HOTLOOP_EMULATOR_CUDNN", "1");
    auto found = std::find(std::begin(names), std::end(names), given);
    if (found != std::end(names)) return CudnnState(found - names);
    fault("HOTLOOP_EMULATOR_CUDNN is '%s'; give 0, 1, unfused, declines, wrong or fails",
          given.c_str());
}

std::vector<int> read_visible_devices() {
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    std::vector<int> visible(list ? 0 : settings().devices);
    std::iota(visible.begin(), visible.end(), 0);
    for (const std::string &field : split(list ? list : "", ',')) {
        std::optional<int> index = parse_number(field, 0, settings().devices - 1);
        if (!index || std::count(visible.begin(), visible.end(), *index)) break;
        visible.push_back(*index);
    }
    return visible;
}

} // namespace emulator
