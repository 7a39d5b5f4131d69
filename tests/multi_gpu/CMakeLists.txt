# Every rank runs each of these suites. One rank on a GPU is a real NCCL communicator of one.
target_sources(test_suites PRIVATE es.c exchanges.c ppo.c)

foreach(count 1 2 3 8)
    set(extended "")
    if(count GREATER 3)
        set(extended ";extended")
    endif()
    set(test multi_gpu/${count}_forked)
    add_suite(${test} "cpu${extended}" hotloop-tests cpu multi_gpu --ranks ${count})
    if(HOTLOOP_CUDA)
        add_suite(gpu/${test} gpu hotloop-tests cuda multi_gpu --ranks ${count})
    endif()
    if(HOTLOOP_CUDA AND nccl_headers)
        add_suite(emulated/${test} "emulated${extended}" hotloop-tests-emulated cuda multi_gpu
            --ranks ${count})
        set_tests_properties(emulated/${test} PROPERTIES ENVIRONMENT HOTLOOP_EMULATOR_DEVICES=8)
    endif()
    if(HOTLOOP_MPI AND count GREATER 1)
        set(test multi_gpu/${count}_under_mpirun)
        add_test(NAME ${test} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/mpirun -n ${count}
            $<TARGET_FILE:hotloop-tests> --device cpu multi_gpu)
        set_tests_properties(${test} PROPERTIES
            LABELS "cpu${extended}" ENVIRONMENT HOTLOOP_MPIRUN=${MPIEXEC_EXECUTABLE})
    endif()
endforeach()
