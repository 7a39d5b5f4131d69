// Every call of NVRTC is in this file. Its functions are declared here, so that a build without the
// CUDA toolkit can check an environment for the GPU too. All return 0 for success.
#include <stdio.h>
#include <stdlib.h>

#include "base/common.h"
#include "base/file.h"
#include "kernels/device/library.h"
#include "kernels/device/module.h"

enum { MAX_FOLDERS = 4, MAX_ARCHITECTURES = 128 };

typedef struct {
    int (*size)(void *program, size_t *size), (*get)(void *program, char *data);
} Output;

typedef struct {
    int (*version)(int *major, int *minor);
    int (*count_architectures)(int *count), (*list_architectures)(int *ascending);
    int (*create)(void **program, const char *source, const char *name, int header_count,
                  const char *const *headers, const char *const *header_names);
    int (*compile)(void *program, int count, const char *const *options);
    int (*destroy)(void **program);
    const char *(*result_text)(int result);
    Output log, cubin, ptx;
    int major, minor;
} Nvrtc;

static bool load(Nvrtc *n, Error *error) {
    const LibrarySymbol symbols[] = {{"nvrtcVersion", &n->version},
                                     {"nvrtcGetNumSupportedArchs", &n->count_architectures},
                                     {"nvrtcGetSupportedArchs", &n->list_architectures},
                                     {"nvrtcCreateProgram", &n->create},
                                     {"nvrtcCompileProgram", &n->compile},
                                     {"nvrtcDestroyProgram", &n->destroy},
                                     {"nvrtcGetErrorString", &n->result_text},
                                     {"nvrtcGetProgramLogSize", &n->log.size},
                                     {"nvrtcGetProgramLog", &n->log.get},
                                     {"nvrtcGetCUBINSize", &n->cubin.size},
                                     {"nvrtcGetCUBIN", &n->cubin.get},
                                     {"nvrtcGetPTXSize", &n->ptx.size},
                                     {"nvrtcGetPTX", &n->ptx.get}};
    // A driver for CUDA 12 cannot load what NVRTC 13 makes, and any later one loads NVRTC 12's.
    Error ignored;
    void *library =
        library_open("libnvrtc.so." QUOTE(HOTLOOP_CUDA_MAJOR), symbols, COUNT_OF(symbols), error);
    if (!library) library = library_open("libnvrtc.so.12", symbols, COUNT_OF(symbols), &ignored);
    if (!library) return FAIL_WITHIN(error, "NVRTC, from the CUDA toolkit or PyTorch, is missing");
    n->version(&n->major, &n->minor);
    char builtins[64];
    snprintf(builtins, sizeof builtins, "libnvrtc-builtins.so.%d.%d", n->major, n->minor);
    library_open_beside(library, builtins);
    return true;
}

int nvrtc_version(Error *error) {
    Nvrtc n;
    return load(&n, error) ? 10 * n.major + n.minor : 0;
}

// The newest architecture that NVRTC knows and that is no newer than the GPU.
static int nearest_architecture(const Nvrtc *n, int capability) {
    int known[MAX_ARCHITECTURES], count = 0, nearest = capability;
    if (n->count_architectures(&count) || count > MAX_ARCHITECTURES || n->list_architectures(known))
        return capability;
    for (int i = 0; i < count && known[i] <= capability; i++) nearest = known[i];
    return nearest;
}

static int fetch_output(Output output, void *program, Blob *blob) {
    int result = output.size(program, &blob->size);
    blob->data = result ? NULL : calloc(blob->size + 1, 1);
    return blob->data ? output.get(program, blob->data) : MAX(result, 1);
}

bool nvrtc_compile(const char *source, const char *const *include_folders, int folder_count,
                   int capability, Blob *image, Blob *ptx, Blob *log, Error *error) {
    Nvrtc n;
    if (!load(&n, error)) return false;
    // For a GPU that NVRTC does not know, the driver finishes the job from PTX.
    int nearest = nearest_architecture(&n, capability), count = 0;
    char architecture[48];
    snprintf(architecture, sizeof architecture, "--gpu-architecture=%s_%d",
             nearest == capability ? "sm" : "compute", nearest);
    const char *fixed[] = {architecture, "--std=c++20", "--fmad=false",
                           "--device-as-default-execution-space", "--disable-warnings"};
    const char *options[COUNT_OF(fixed) + MAX_FOLDERS];
    char includes[MAX_FOLDERS][PATH_MAX + 16];
    for (; count < COUNT_OF(fixed); count++) options[count] = fixed[count];
    for (int i = 0; i < MIN(folder_count, MAX_FOLDERS); options[count++] = includes[i++])
        snprintf(includes[i], sizeof includes[i], "--include-path=%s", include_folders[i]);

    void *program = NULL;
    int result = n.create(&program, source, "hotloop.cu", 0, NULL, NULL);
    if (!result) result = n.compile(program, count, options);
    if (result && program) fetch_output(n.log, program, log);
    if (!result) result = fetch_output(nearest == capability ? n.cubin : n.ptx, program, image);
    if (!result) result = fetch_output(n.ptx, program, ptx);
    if (program) n.destroy(&program);
    return !result ||
           FAIL_INPUT(error, "NVRTC failed for sm_%d: %s", capability, n.result_text(result));
}
