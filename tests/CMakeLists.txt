# The target `tests` builds everything that ctest runs.
add_custom_target(tests)

# Host suites run once. Device suites run on the CPU, in the emulator, and on a GPU if there is one.
file(GLOB host_suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} base/*.c)
file(GLOB device_suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} kernels/*.c)

add_library(test_suites OBJECT EXCLUDE_FROM_ALL harness.c ${host_suites} ${device_suites})
target_link_libraries(test_suites PUBLIC hotloop)

add_executable(hotloop-tests EXCLUDE_FROM_ALL)
target_link_libraries(hotloop-tests PRIVATE test_suites hotloop hotloop_gpu)
add_dependencies(tests hotloop-tests)

function(add_suite name label program device suite)
    add_test(NAME ${name} COMMAND ${program} --device ${device} ${suite})
    set_tests_properties(${name} PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77)
endfunction()

foreach(suite ${host_suites} ${device_suites})
    string(REGEX REPLACE "\\.c$" "" suite ${suite})
    add_suite(${suite} cpu hotloop-tests cpu ${suite})
endforeach()

if(HOTLOOP_CUDA AND EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/emulator/CMakeLists.txt)
    add_subdirectory(emulator)
    add_executable(hotloop-tests-emulated EXCLUDE_FROM_ALL)
    target_link_libraries(hotloop-tests-emulated PRIVATE test_suites hotloop hotloop_emulated)
    add_dependencies(tests hotloop-tests-emulated)
    foreach(suite ${device_suites})
        string(REGEX REPLACE "\\.c$" "" suite ${suite})
        add_suite(emulated/${suite} emulated hotloop-tests-emulated cuda ${suite})
    endforeach()
endif()
