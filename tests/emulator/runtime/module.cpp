// The runtime's libraries of kernels.
#include "tests/emulator/runtime/module.h"

#include <cstring>
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/emulator/fault.h"
#include "tests/emulator/runtime/launch.h"
#include "tests/emulator/runtime/stream.h"
#include "tests/emulator/settings.h"

using namespace emulator;

struct ImageHeader {
    char magic[8];
    int64_t program; // that made it, whose symbols it needs
    int64_t capability, cubin_bytes, library_bytes;
};

static ImageHeader own_header() {
    struct stat status = {};
    stat("/proc/self/exe", &status);
    return {"emulate", status.st_mtime, settings().architecture.capability, 0, 0};
}

std::string emulator::image_pack(int capability, const std::string &cubin,
                                 const std::string &library) {
    ImageHeader header = own_header();
    header.capability = capability;
    header.cubin_bytes = (int64_t)cubin.size();
    header.library_bytes = (int64_t)library.size();
    return std::string((const char *)&header, sizeof header) + cubin + library;
}

#if CUDART_VERSION >= 12080
struct CUlib_st {
    std::string cubin;
    void *handle;
    std::vector<const void *> kernels; // that were handed out
};

static Handles<CUlib_st> modules;

// A shared object of C++ cannot be unloaded, so its descriptor stays open to keep its name taken.
cudaError_t cudaLibraryLoadData(cudaLibrary_t *library, const void *code, cudaJitOption *, void **,
                                unsigned int numJitOptions, cudaLibraryOption *, void **,
                                unsigned int numLibraryOptions) {
    ENTER_RUNTIME();
    if (!library || !code) return cudaErrorInvalidValue;
    if (numJitOptions || numLibraryOptions) fault("cudaLibraryLoadData: options are not emulated");
    if (cudaError_t error = forbid_during_capture(__func__)) return error;
    ImageHeader own = own_header(), header;
    if (memcmp(code, &own, offsetof(ImageHeader, capability)) != 0)
        return cudaErrorInvalidKernelImage;
    memcpy(&header, code, sizeof header);
    if (header.capability != own.capability)
        return refuse(cudaErrorNoKernelImageForDevice, "code for sm_%d", (int)header.capability);

    const char *cubin = (const char *)code + sizeof header;
    int descriptor = memfd_create("emulated-kernels", MFD_CLOEXEC);
    if (write(descriptor, cubin + header.cubin_bytes, header.library_bytes) != header.library_bytes)
        fault("cannot store a library of kernels");
    void *handle = dlopen(("/proc/self/fd/" + std::to_string(descriptor)).c_str(), RTLD_NOW);
    if (!handle) fault("%s", dlerror());
    *library = modules.create();
    **library = {std::string(cubin, header.cubin_bytes), handle, {}};
    return cudaSuccess;
}

// The real machine code must have it too.
cudaError_t cudaLibraryGetKernel(cudaKernel_t *pKernel, cudaLibrary_t library, const char *name) {
    ENTER_RUNTIME();
    if (!modules.find(library)) return refuse(cudaErrorInvalidResourceHandle, "no such library");
    if (!pKernel || !name) return cudaErrorInvalidValue;
    void *function = dlsym(library->handle, name);
    if (!function || library->cubin.find(std::string(".text.") + name + '\0') == std::string::npos)
        return refuse(cudaErrorSymbolNotFound, "no kernel %s", name);
    library->kernels.push_back(function);
    kernel_set_cubin(function, &library->cubin);
    *pKernel = (cudaKernel_t)function;
    return cudaSuccess;
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
    ENTER_RUNTIME();
    if (!modules.find(library)) return refuse(cudaErrorInvalidResourceHandle, "no such library");
    for (const void *function : library->kernels) kernel_forget(function);
    modules.destroy(library);
    return cudaSuccess;
}
#endif
