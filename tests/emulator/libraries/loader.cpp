// The linker sends the program's dlopen, dlsym and dlinfo here (--wrap).
#include "tests/emulator/libraries/loader.h"

#include <cstring>
#include <vector>

#include "tests/emulator/settings.h"

using namespace emulator;

#ifndef EMULATOR_HAS_NCCL
Library emulator::nccl_library() { return {"libnccl.so", 2, false, {}}; }
#endif

#ifndef EMULATOR_HAS_CUDNN
Library emulator::cudnn_library() { return {"libcudnn_graph.so", 9, false, {}}; }
#endif

static std::vector<Library> &libraries() {
    static std::vector<Library> all = {cublas_library(), nccl_library(), cudnn_library()};
    return all;
}

static void *nvrtc;

extern "C" {

void *__real_dlopen(const char *path, int flags);
void *__real_dlsym(void *handle, const char *name);
int __real_dlinfo(void *handle, int request, void *result);

// A real copy, in any folder and of any version, stays hidden: it could not use this runtime.
void *__wrap_dlopen(const char *path, int flags) {
    std::string file = path ? basename(path) : "";
    if (file.rfind("libcudnn", 0) == 0 && read_cudnn_state() == CudnnState::missing) return nullptr;
    for (Library &library : libraries()) {
        if (file.rfind(library.stem, 0) != 0) continue;
        bool found = file == library.stem + "." + std::to_string(library.major);
        return found && library.installed ? &library : nullptr;
    }
    if (file.rfind("libnvrtc.so", 0) == 0)
        return nvrtc = settings().has_nvrtc ? __real_dlopen(path, flags) : nullptr;
    return __real_dlopen(path, flags);
}

void *__wrap_dlsym(void *handle, const char *name) {
    for (Library &library : libraries()) {
        if (handle != &library) continue;
        auto found = library.symbols.find(name);
        return found == library.symbols.end() ? nullptr : found->second;
    }
    return handle && handle == nvrtc ? nvrtc_symbol(name) : __real_dlsym(handle, name);
}

// A stand-in is in no folder.
int __wrap_dlinfo(void *handle, int request, void *result) {
    for (Library &library : libraries())
        if (handle == &library) return -1;
    return __real_dlinfo(handle, request, result);
}
}

void *emulator::real_nvrtc_symbol(const char *name) { return __real_dlsym(nvrtc, name); }
