# Tests of the emulator itself.

# These state what CUDA does, so they also run on a GPU if there is one.
set(conformance_suites builtins cublas matrices runtime streams)
# These do wrong on purpose.
set(detection_suites memory_faults misuse thread_faults)
# These are run on the CPU, so that the emulator first starts in each test's child processes.
set(process_suites devices settings stream_faults)
set(helpers child probe relay)
if(nccl_headers)
    list(APPEND process_suites nccl_aborts nccl_misuse nccl_results)
    list(APPEND helpers peers)
    include_directories(SYSTEM ${nccl_headers})
endif()
if(cudnn_headers)
    list(APPEND detection_suites cudnn)
    include_directories(SYSTEM ${cudnn_headers})
endif()

# tests/machine_code runs machine_faults.
set(sources ${conformance_suites} ${detection_suites} ${process_suites} machine_faults ${helpers})
list(TRANSFORM sources APPEND .c)
add_library(emulator_checks OBJECT EXCLUDE_FROM_ALL ../../support/harness.c ../../support/harness_main.c ${sources})
target_include_directories(emulator_checks SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(emulator_checks PUBLIC hotloop)
hotloop_add_kernels(emulator_checks correct.cu planted.cu)
hotloop_emulate(emulator_checks)
hotloop_build_gpu_code(emulator_checks)
set_target_properties(emulator_checks_gpu PROPERTIES EXCLUDE_FROM_ALL ON)

foreach(kind emulated gpu)
    add_executable(emulator-checks-${kind} EXCLUDE_FROM_ALL)
    target_link_libraries(emulator-checks-${kind} PRIVATE
        emulator_checks emulator_checks_${kind} hotloop hotloop_${kind})
    add_dependencies(tests emulator-checks-${kind})
endforeach()

foreach(suite ${conformance_suites} ${detection_suites})
    add_suite(emulator/${suite} emulated emulator-checks-emulated cuda emulator/checks/${suite})
endforeach()
foreach(suite ${conformance_suites})
    add_suite(gpu/emulator/${suite} gpu emulator-checks-gpu cuda emulator/checks/${suite})
endforeach()
list(TRANSFORM detection_suites PREPEND emulator/)
set_tests_properties(${detection_suites} PROPERTIES
    ENVIRONMENT "HOTLOOP_EMULATOR_CAPABILITY=90;HOTLOOP_EMULATOR_CUBLAS=1;HOTLOOP_EMULATOR_CUDNN=1;HOTLOOP_EMULATOR_EAGER=0")
foreach(suite ${process_suites})
    add_suite(emulator/${suite} emulated emulator-checks-emulated cpu emulator/checks/${suite})
endforeach()

add_executable(emulator-benchmark EXCLUDE_FROM_ALL benchmark.c probe.c)
target_link_libraries(emulator-benchmark PRIVATE emulator_checks_emulated)
add_dependencies(tests emulator-benchmark)
