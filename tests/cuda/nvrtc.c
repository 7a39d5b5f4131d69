// NVIDIA's run-time compiler, which has no standard headers, takes heavy environments too.
// The tests of the command line give it light ones.
#include <nvrtc.h>

#include "tests/support/harness.h"

// Leaves the compiler's messages in t->error, and returns the PTX or NULL.
static const char *compile(Test *t, const char *source) {
    const char *options[] = {"-arch=compute_90", "--fmad=false", "-std=c++17", "-I" SOURCE_FOLDER,
                             "-I" SOURCE_FOLDER "/include"};
    nvrtcProgram program;
    if (nvrtcCreateProgram(&program, source, "test.cu", 0, NULL, NULL) != NVRTC_SUCCESS)
        return NULL;
    bool ok =
        nvrtcCompileProgram(program, sizeof options / sizeof *options, options) == NVRTC_SUCCESS;
    size_t size = 0;
    nvrtcGetProgramLogSize(program, &size);
    char *log = test_allocate(t, size + 1);
    nvrtcGetProgramLog(program, log);
    error_set(&t->error, ERROR_RUNTIME, "%s", log);
    char *ptx =
        ok && nvrtcGetPTXSize(program, &size) == NVRTC_SUCCESS ? test_allocate(t, size) : NULL;
    if (ptx) nvrtcGetPTX(program, ptx);
    nvrtcDestroyProgram(&program);
    return ptx;
}

#define INSTANCE(file)                                                                             \
    "#define ENV_NAME user\n#include \"" file "\"\n#include \"sim/instance/kernels.h\"\n"

TEST(teams_and_phases_compile) {
    const char *ptx = compile(t, INSTANCE("tests/environments/pixels.c"));
    CHECK_OK(ptx && !t->error.message[0]);
    CHECK(strstr(ptx, ".entry user_team_step_gpu") && strstr(ptx, "bar.sync"));
}

TEST(heist_compiles_and_keeps_no_array_in_local_memory) {
    const char *ptx = compile(t, INSTANCE("sim/envs/heist/heist.c"));
    CHECK_OK(ptx && !t->error.message[0]);
    CHECK(strstr(ptx, ".entry user_restart_gpu") && !strstr(ptx, ".local"));
    CHECK(strstr(ptx, ".entry user_episode_gpu"));
}

TEST(a_standard_header_is_not_there_to_lean_on) {
    CHECK(!compile(t, "#include <stdio.h>\n") && strstr(t->error.message, "stdio.h"));
}
