// A profiler, as NVTX loads one through NVTX_INJECTION64_PATH. It prints the ranges.
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>

static nvtxRangeId_t start_range(const char *name) {
    fprintf(stderr, "range starts: %s\n", name);
    return 1;
}

static void end_range(nvtxRangeId_t range) {
    (void)range;
    fputs("range ends\n", stderr);
}

// NOLINTBEGIN(readability-identifier-naming): NVTX looks for this name
__attribute__((visibility("default"))) int
InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table);

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable table;
    unsigned size;
    if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size)) return 0;
    *table[NVTX_CBID_CORE_RangeStartA] = (NvtxFunctionPointer)start_range;
    *table[NVTX_CBID_CORE_RangeEnd] = (NvtxFunctionPointer)end_range;
    return 1;
}
// NOLINTEND(readability-identifier-naming)
