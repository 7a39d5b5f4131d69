# A kernel source is compiled as C into a host library, and as device code into <library>_gpu.
# The list of device sources is kept on the library, so that the emulator can compile them too.

function(hotloop_add_kernels library)
    foreach(source ${ARGN})
        get_filename_component(source ${source} ABSOLUTE)
        if(source MATCHES "\\.c$")
            target_sources(${library} PRIVATE ${source})
        endif()
        set_property(TARGET ${library} APPEND PROPERTY DEVICE_SOURCES ${source})
    endforeach()
endfunction()

# Each environment's kernels are sim/instance.h compiled after its source.
function(hotloop_add_environments library)
    foreach(source ${ARGN})
        get_filename_component(source ${source} ABSOLUTE)
        get_filename_component(name ${source} NAME_WE)
        set(instance ${CMAKE_CURRENT_BINARY_DIR}/environments/${name}.c)
        file(CONFIGURE OUTPUT ${instance} CONTENT
            "#define ENV_NAME ${name}\n#include \"${source}\" // NOLINT\n#include \"sim/instance.h\"\n")
        hotloop_add_kernels(${library} ${instance})
    endforeach()
endfunction()

# Sets `result` to files, ending in `extension`, that include the device sources of `library`: one for
# each environment, and one for each folder of others, as nvcc takes longer to start than to compile them.
function(hotloop_wrap_device_sources result library extension)
    get_target_property(sources ${library} DEVICE_SOURCES)
    foreach(source ${sources})
        get_filename_component(name ${source} NAME_WE)
        get_filename_component(folder ${source} DIRECTORY)
        get_filename_component(folder ${folder} NAME)
        set(unit ${folder})
        if(folder STREQUAL environments)
            set(unit ${folder}_${name})
        endif()
        string(APPEND includes_of_${unit} "#include \"${source}\" // NOLINT\n")
        list(APPEND units ${unit})
    endforeach()
    list(REMOVE_DUPLICATES units)
    foreach(unit ${units})
        set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/device/${unit}.${extension})
        file(CONFIGURE OUTPUT ${wrapper} CONTENT "${includes_of_${unit}}")
        list(APPEND wrappers ${wrapper})
    endforeach()
    set(${result} ${wrappers} PARENT_SCOPE)
endfunction()

# Defines <library>_gpu, which a program links after the library. Empty in a CPU-only build.
function(hotloop_build_gpu_code library)
    if(NOT HOTLOOP_CUDA)
        add_library(${library}_gpu INTERFACE)
        return()
    endif()
    hotloop_wrap_device_sources(wrappers ${library} cu)
    add_library(${library}_gpu STATIC ${wrappers})
    target_link_libraries(${library}_gpu PUBLIC hotloop_settings CUDA::cudart_static)
endfunction()
