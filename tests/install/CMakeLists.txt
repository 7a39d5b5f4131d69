add_dependencies(tests hotloop_cli hotloop_shared)
string(JOIN " " flags ${sanitizers})
add_test(NAME install/works_after_a_move COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/works_after_a_move.sh
    $<TARGET_FILE:hotloop_cli> cpu ${PROJECT_BINARY_DIR} ${PROJECT_VERSION})
set_tests_properties(install/works_after_a_move PROPERTIES LABELS cpu
    ENVIRONMENT "CC=${CMAKE_C_COMPILER};CFLAGS=${flags}")

add_test(NAME install/completes_commands COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/completes_commands.sh
    $<TARGET_FILE:hotloop_cli> cpu)
set_tests_properties(install/completes_commands PROPERTIES LABELS cpu)

# use_prefix.sh builds it. This only tells clang-tidy how.
if(CMAKE_CXX_COMPILER_LOADED)
    add_library(guest OBJECT EXCLUDE_FROM_ALL guest.cpp)
    target_link_libraries(guest PRIVATE hotloop_settings)
endif()
