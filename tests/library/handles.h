// The library's handles for tests, on the device under test. Each is closed when its test ends.
#ifndef TESTS_LIBRARY_HANDLES_H
#define TESTS_LIBRARY_HANDLES_H

#include "hotloop/hotloop.h"
#include "tests/support/harness.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

// These two are for calls that fill an HlError called `error`.
#define CHECK_CALL(call) CHECK_THAT(call, "%s: %s", #call, error.message)
#define CHECK_DENIED(call, text)                                                                   \
    CHECK_THAT(!(call) && error.kind == HL_ERROR_INPUT && strstr(error.message, text),             \
               "%s should be refused with '%s'; the error is '%s'", #call, text, error.message)

static inline void close_envs(void *envs) { hl_envs_close(envs); }
static inline void close_policy(void *policy) { hl_policy_close(policy); }

static inline HlEnvs *test_envs(Test *t, const char *env, const char *const *options, int32_t count,
                                HlError *error) {
    HlEnvs *envs = hl_envs_open(env, options, count, t->queue->device->id, 2, error);
    if (envs) test_defer(t, close_envs, envs);
    return envs;
}

static inline HlPolicy *test_policy(Test *t, const char *path, int32_t count, uint64_t seed,
                                    HlError *error) {
    HlPolicy *policy = hl_policy_open(path, count, seed, t->queue->device->id, 2, error);
    if (policy) test_defer(t, close_policy, policy);
    return policy;
}

static inline size_t observation_bytes(const HlSpaces *spaces) {
    return (size_t)hl_observation_size(spaces) * (hl_observation_is_bytes(spaces) ? 1 : 4);
}

#endif
