# The CUDA emulator, which docs/contributing/emulator.md describes.

add_library(emulator STATIC EXCLUDE_FROM_ALL
    fault.cpp
    libraries/cublas.cpp
    libraries/loader.cpp
    libraries/nvrtc.cpp
    machine/control.cpp
    machine/cubin.cpp
    machine/decode.cpp
    machine/floating.cpp
    machine/integer.cpp
    machine/memory.cpp
    machine/shadow.cpp
    machine/tensor.cpp
    machine/warp.cpp
    region.cpp
    runtime/device.cpp
    runtime/event.cpp
    runtime/graph.cpp
    runtime/launch.cpp
    runtime/memory.cpp
    runtime/module.cpp
    runtime/stream.cpp
    settings.cpp
    threads/block.cpp
    threads/fiber.cpp
    threads/warp.cpp
)
target_include_directories(emulator SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(emulator PUBLIC hotloop_base Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(emulator INTERFACE LINKER:--wrap=dlopen LINKER:--wrap=dlsym LINKER:--wrap=dlinfo)
# A switch of fibers would break a shadow stack, so the program must not ask for one.
target_compile_options(emulator PRIVATE -fno-strict-aliasing -fcf-protection=none)

# Kernels that are compiled at run time take the emulator's symbols from the program.
target_link_options(emulator INTERFACE -rdynamic)
set(compiler ${CMAKE_CXX_COMPILER} -std=c++20 -O1 -w -fpermissive -Wno-narrowing -fPIC -shared
    -fno-strict-aliasing -fcf-protection=none ${code_flags} ${sanitizers}
    -include${CMAKE_CURRENT_SOURCE_DIR}/shim/prelude.h)
foreach(folder ${CMAKE_CURRENT_SOURCE_DIR}/shim ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include
    ${CUDAToolkit_INCLUDE_DIRS})
    list(APPEND compiler -I${folder})
endforeach()
list(JOIN compiler "\", \"" compiler)
file(CONFIGURE OUTPUT compiler.h @ONLY CONTENT [[
#define EMULATOR_COMPILER "@compiler@"
#define EMULATOR_CUDA_TOOL "@CMAKE_CURRENT_SOURCE_DIR@/machine/cuda-tool"
#define EMULATOR_CUBINS "@PROJECT_BINARY_DIR@/cubins"
#define EMULATOR_SOURCES "@PROJECT_SOURCE_DIR@"
]])
target_include_directories(emulator PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# Not every CUDA toolkit has NCCL's header.
find_path(nccl_headers nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
if(nccl_headers)
    target_sources(emulator PRIVATE libraries/nccl.cpp libraries/nccl_calls.cpp
        libraries/nccl_channel.cpp libraries/nccl_collectives.cpp)
    target_include_directories(emulator SYSTEM PRIVATE ${nccl_headers})
    set_property(SOURCE libraries/loader.cpp APPEND PROPERTY COMPILE_DEFINITIONS EMULATOR_HAS_NCCL)
endif()
if(cudnn_headers)
    target_sources(emulator PRIVATE libraries/cudnn.cpp libraries/cudnn_convolution.cpp
        libraries/cudnn_descriptors.cpp libraries/cudnn_graphs.cpp)
    target_include_directories(emulator SYSTEM PRIVATE ${cudnn_headers})
    set_property(SOURCE libraries/loader.cpp APPEND PROPERTY COMPILE_DEFINITIONS EMULATOR_HAS_CUDNN)
endif()

# Defines <library>_emulated, which a program links in place of <library>_gpu.
function(hotloop_emulate library)
    set(shim ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/shim)
    hotloop_wrap_device_sources(wrappers ${library} cpp)
    add_library(${library}_emulated STATIC EXCLUDE_FROM_ALL ${wrappers})
    target_include_directories(${library}_emulated BEFORE PRIVATE ${shim})
    # -O3 would unroll loops around every switch, for a slower build and no faster a run.
    target_compile_options(${library}_emulated PRIVATE
        -include${shim}/prelude.h $<$<CONFIG:Release>:-O2> -fno-strict-aliasing
        -fsanitize=alignment -fno-sanitize-recover=alignment -Wno-unknown-pragmas)
    target_link_libraries(${library}_emulated PUBLIC emulator)

    # Its machine code. This runs in every build, since cuobjdump may have been installed meanwhile.
    add_custom_target(${library}_cubins
        COMMAND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/machine/extract-cubins
            $<TARGET_FILE:${library}_gpu> ${PROJECT_BINARY_DIR}/cubins/build/${library})
    add_dependencies(tests ${library}_cubins)
endfunction()

hotloop_emulate(hotloop)

add_subdirectory(checks)
