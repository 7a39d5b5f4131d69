// The real NVRTC compiles a program first. If it passes, g++ compiles the same text through the
// shim, and that takes the place of its machine code.
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <nvrtc.h>
#include <sstream>
#include <vector>

#include "compiler.h"
#include "tests/emulator/fault.h"
#include "tests/emulator/libraries/loader.h"
#include "tests/emulator/runtime/module.h"

extern "C" {
#include "base/process.h"
}

using namespace emulator;

static std::map<nvrtcProgram, std::string> sources, images;

#define REAL(name) ((decltype(&name))real_nvrtc_symbol(#name))

static std::string contents(const std::string &path) {
    std::ostringstream text;
    text << std::ifstream(path, std::ios::binary).rdbuf();
    return text.str();
}

// The shim's headers and the system's come before the program's own.
static std::string compile_for_host(const std::string &source,
                                    const std::vector<std::string> &folders) {
    std::string folder = std::filesystem::temp_directory_path() / "hotloop-emulator-XXXXXX";
    if (!mkdtemp(folder.data())) fault("no temporary folder");
    std::string input = folder + "/unit.cpp", output = folder + "/unit.so", log = folder + "/log";
    std::ofstream(input) << source;
    std::vector<const char *> words = {EMULATOR_COMPILER, input.c_str(), "-o", output.c_str()};
    for (const std::string &each : folders)
        words.push_back("-idirafter"), words.push_back(each.c_str());
    words.push_back(nullptr);
    int status = process_run(words.data(), log.c_str());
    std::string result = contents(status ? log : output);
    std::filesystem::remove_all(folder);
    if (status) fault("g++ cannot compile what NVRTC took:\n%.2000s", result.c_str());
    return result;
}

static nvrtcResult create(nvrtcProgram *program, const char *source, const char *name, int count,
                          const char *const *headers, const char *const *names) {
    if (count) fault("nvrtcCreateProgram: headers in memory are not emulated");
    nvrtcResult result = REAL(nvrtcCreateProgram)(program, source, name, count, headers, names);
    if (result == NVRTC_SUCCESS) sources[*program] = source;
    return result;
}

static nvrtcResult compile(nvrtcProgram program, int count, const char *const *options) {
    nvrtcResult result = REAL(nvrtcCompileProgram)(program, count, options);
    size_t size = 0;
    if (result != NVRTC_SUCCESS || REAL(nvrtcGetCUBINSize)(program, &size) || !size) return result;
    std::string cubin(size, '\0');
    REAL(nvrtcGetCUBIN)(program, cubin.data());

    const std::string include = "--include-path=", architecture = "--gpu-architecture=sm_";
    std::vector<std::string> folders;
    int capability = 0;
    bool contracts = true;
    for (int i = 0; i < count; i++) {
        std::string option = options[i];
        if (option.rfind(include, 0) == 0) folders.push_back(option.substr(include.size()));
        if (option.rfind(architecture, 0) == 0)
            capability = std::stoi(option.substr(architecture.size()));
        contracts &= option != "--fmad=false";
    }
    if (contracts || !capability)
        fault("only --fmad=false with %sNN is emulated", architecture.c_str());
    images[program] = image_pack(capability, cubin, compile_for_host(sources[program], folders));
    return result;
}

static nvrtcResult get_size(nvrtcProgram program, size_t *size) {
    nvrtcResult result = REAL(nvrtcGetCUBINSize)(program, size);
    if (result == NVRTC_SUCCESS) *size = images[program].size();
    return result;
}

static nvrtcResult get(nvrtcProgram program, char *cubin) {
    if (!images.count(program)) return NVRTC_ERROR_INVALID_PROGRAM;
    images[program].copy(cubin, images[program].size());
    return NVRTC_SUCCESS;
}

static nvrtcResult destroy(nvrtcProgram *program) {
    if (program) sources.erase(*program), images.erase(*program);
    return REAL(nvrtcDestroyProgram)(program);
}

void *emulator::nvrtc_symbol(const std::string &name) {
    const std::map<std::string, void *> own = {{"nvrtcCreateProgram", (void *)create},
                                               {"nvrtcCompileProgram", (void *)compile},
                                               {"nvrtcGetCUBINSize", (void *)get_size},
                                               {"nvrtcGetCUBIN", (void *)get},
                                               {"nvrtcDestroyProgram", (void *)destroy}};
    return own.count(name) ? own.at(name) : real_nvrtc_symbol(name.c_str());
}
