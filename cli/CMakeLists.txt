file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(hotloop_commands OBJECT ${sources})
target_link_libraries(hotloop_commands PUBLIC hotloop)
include(../cmake/Commit.cmake)

add_executable(hotloop_cli)
set_target_properties(hotloop_cli PROPERTIES OUTPUT_NAME hotloop RUNTIME_OUTPUT_DIRECTORY ..)
target_link_libraries(hotloop_cli PRIVATE hotloop_commands hotloop hotloop_gpu)
