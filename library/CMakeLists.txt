# libhotloop, which is library/ on top of everything below the command line.

file(GLOB library_sources CONFIGURE_DEPENDS *.c)
add_library(hotloop_library OBJECT ${library_sources})
target_link_libraries(hotloop_library PUBLIC hotloop)
if(HOTLOOP_PORTABLE)
    # It must get as far as saying that the processor is too old.
    set_source_files_properties(${library_sources} PROPERTIES COMPILE_OPTIONS -march=x86-64)
endif()

# no_mpi.c takes the place of the archive's mpi.c, and then no MPI is needed.
add_library(hotloop_shared SHARED ../multi_gpu/no_mpi.c)
add_library(hotloop::hotloop ALIAS hotloop_shared)
set(exports ${PROJECT_SOURCE_DIR}/library/exports.map)
set_target_properties(hotloop_shared PROPERTIES OUTPUT_NAME hotloop EXPORT_NAME hotloop
    LIBRARY_OUTPUT_DIRECTORY .. VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${exports})
target_link_libraries(hotloop_shared PRIVATE hotloop_library hotloop hotloop_gpu)
target_link_options(hotloop_shared PRIVATE LINKER:--version-script=${exports} LINKER:--as-needed)
if(NOT HOTLOOP_SANITIZE)
    target_link_options(hotloop_shared PRIVATE LINKER:--no-undefined)
endif()
target_include_directories(hotloop_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)

set_target_properties(hotloop_library hotloop hotloop_base PROPERTIES POSITION_INDEPENDENT_CODE ON)
if(HOTLOOP_CUDA)
    set_target_properties(hotloop_gpu PROPERTIES POSITION_INDEPENDENT_CODE ON)
endif()
