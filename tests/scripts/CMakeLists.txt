if(HOTLOOP_CUDA)
    add_test(NAME scripts/gpu_check
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/gpu_check.sh ${PROJECT_BINARY_DIR})
    set_tests_properties(scripts/gpu_check PROPERTIES LABELS "emulated;extended")
endif()

foreach(script architectures layers)
    add_test(NAME scripts/${script} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh)
    set_tests_properties(scripts/${script} PROPERTIES LABELS cpu)
endforeach()
