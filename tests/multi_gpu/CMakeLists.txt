# Every rank runs each of these suites. One rank on a GPU is a real NCCL communicator of one.
target_sources(test_suites PRIVATE es.c exchanges.c ppo.c)

function(add_ranks_test name label)
    add_test(NAME ${name} COMMAND ${ARGN} multi_gpu)
    set_tests_properties(${name} PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77 TIMEOUT 900)
endfunction()

foreach(count 2 3 8)
    add_ranks_test(multi_gpu/${count}_forked cpu hotloop-tests --device cpu --ranks ${count})
endforeach()
if(HOTLOOP_MPI)
    foreach(count 2 3)
        add_ranks_test(multi_gpu/${count}_under_mpirun cpu ${CMAKE_CURRENT_SOURCE_DIR}/mpirun
            -n ${count} $<TARGET_FILE:hotloop-tests> --device cpu)
        set_tests_properties(multi_gpu/${count}_under_mpirun PROPERTIES
            ENVIRONMENT HOTLOOP_MPIRUN=${MPIEXEC_EXECUTABLE})
    endforeach()
endif()
if(HOTLOOP_CUDA)
    foreach(count 1 2 3 8)
        add_ranks_test(gpu/multi_gpu/${count}_forked gpu hotloop-tests --device cuda --ranks ${count})
        if(nccl_headers)
            add_ranks_test(emulated/multi_gpu/${count}_forked emulated hotloop-tests-emulated
                --device cuda --ranks ${count})
            set_tests_properties(emulated/multi_gpu/${count}_forked PROPERTIES
                ENVIRONMENT HOTLOOP_EMULATOR_DEVICES=8)
        endif()
    endforeach()
endif()
