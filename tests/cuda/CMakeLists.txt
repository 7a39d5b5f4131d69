# What the CUDA toolkit can show without a GPU.
if(NOT HOTLOOP_CUDA OR NOT CUDA_nvrtc_LIBRARY)
    return()
endif()

add_executable(toolkit-tests EXCLUDE_FROM_ALL ../support/harness.c ../support/harness_main.c
    ../support/nets.c ../reference/net.c cudnn.c curand.c curand_device_api.cpp nvrtc.c)
target_compile_definitions(toolkit-tests PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
target_include_directories(toolkit-tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
# Not CUDA::nvrtc, which also links the driver's library.
target_link_libraries(toolkit-tests PRIVATE hotloop hotloop_gpu ${CUDA_nvrtc_LIBRARY})
add_dependencies(tests toolkit-tests)
add_suite(cuda/cudnn toolkit toolkit-tests cpu cuda/cudnn)
# cuDNN starts cuBLASLt, which leaks when it finds no GPU.
set_tests_properties(cuda/cudnn PROPERTIES
    ENVIRONMENT_MODIFICATION "ASAN_OPTIONS=string_append::detect_leaks=0")
add_suite(cuda/curand toolkit toolkit-tests cpu cuda/curand)
add_suite(cuda/nvrtc "toolkit;slow" toolkit-tests cpu cuda/nvrtc)

add_test(NAME cuda/machine_code
    COMMAND ${PROJECT_SOURCE_DIR}/tests/emulator/machine/available ${PROJECT_BINARY_DIR}
        ${CMAKE_CURRENT_SOURCE_DIR}/machine_code.sh ${PROJECT_BINARY_DIR})
# It starts first, since the emulator's tests of machine code wait for the listings that it leaves.
set_tests_properties(cuda/machine_code PROPERTIES
    LABELS "toolkit;machine_code" SKIP_RETURN_CODE 77 COST 1000)

# For cli/profiles, which looks for it beside the program.
add_library(nvtx-tool MODULE EXCLUDE_FROM_ALL nvtx_tool.c)
target_include_directories(nvtx-tool SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(nvtx-tool PRIVATE hotloop_settings)
set_target_properties(nvtx-tool PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ..)
add_dependencies(tests nvtx-tool)

# For gpu-check, which times each kernel with it.
find_path(cupti_headers cupti_activity.h
    HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/include)
if(cupti_headers)
    add_library(kernel-trace MODULE EXCLUDE_FROM_ALL kernel_trace.c ../../base/error.c
        ../../base/file.c ../../base/prefixes.c ../../base/text.c ../../kernels/device/library.c)
    target_include_directories(kernel-trace SYSTEM PRIVATE ${cupti_headers} ${CUDAToolkit_INCLUDE_DIRS})
    target_compile_definitions(kernel-trace PRIVATE HOTLOOP_CUDA_MAJOR=${CUDAToolkit_VERSION_MAJOR})
    # Of those files it keeps only the search for a library, which needs nothing but glibc.
    target_compile_options(kernel-trace PRIVATE -ffunction-sections -fvisibility=hidden)
    target_link_options(kernel-trace PRIVATE LINKER:--gc-sections LINKER:--as-needed)
    target_link_libraries(kernel-trace PRIVATE hotloop_settings ${CMAKE_DL_LIBS})
    target_include_directories(kernel-trace SYSTEM PRIVATE ${jansson_headers})
    set_target_properties(kernel-trace PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ..)
    add_dependencies(tests kernel-trace)
endif()
