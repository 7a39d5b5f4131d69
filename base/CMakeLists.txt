file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(hotloop_base STATIC ${sources})
target_link_libraries(hotloop_base PUBLIC hotloop_settings hotloop_file_libraries m)
