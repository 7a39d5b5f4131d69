// The CPU features that a portable build requires.
#ifndef BASE_PROCESSOR_H
#define BASE_PROCESSOR_H

// A macro, so that it is compiled for the same processors as the code that asks.
#define PROCESSOR_IS_X86_64_V3()                                                                   \
    (__builtin_cpu_init(), __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&      \
                               __builtin_cpu_supports("bmi2"))

#endif
