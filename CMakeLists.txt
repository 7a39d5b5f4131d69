cmake_minimum_required(VERSION 3.22)
project(hotloop VERSION 0.1.0 LANGUAGES C)

option(HOTLOOP_CUDA "Build the CUDA path, if nvcc is found" ON)
option(HOTLOOP_MPI "Join the tasks of mpirun or srun, if MPI is found" ON)
option(HOTLOOP_TESTS "Define the tests, which the target `tests` builds" ON)
option(HOTLOOP_PORTABLE "Target x86-64-v3 and link the file libraries statically" OFF)
option(HOTLOOP_LINEINFO "Keep the source lines of device code, for profilers and the GPU model" ON)
option(HOTLOOP_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(HOTLOOP_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Kernels.cmake)
include(cmake/Embed.cmake)

file(GLOB base_sources CONFIGURE_DEPENDS base/*.c)
add_library(hotloop_base STATIC ${base_sources})
target_link_libraries(hotloop_base PUBLIC hotloop_settings hotloop_file_libraries m)

file(GLOB train_sources CONFIGURE_DEPENDS train/*.c train/*/*.c)
file(GLOB user_sources CONFIGURE_DEPENDS sim/user/*.c)

# The host side of everything below the command line. Its kernels' device code is in hotloop_gpu.
add_library(hotloop STATIC
    kernels/boardnet/boardnet.c
    kernels/boardnet/cpu_convolve.c
    kernels/boardnet/cpu_winograd.c
    kernels/boardnet/layout.c
    kernels/boardnet/plan.c
    kernels/device/cpu.c
    kernels/device/convoy.c
    kernels/device/device.c
    kernels/device/graph.c
    kernels/device/library.c
    kernels/device/memory.c
    kernels/device/nvrtc.c
    kernels/device/onednn.c
    kernels/device/ptx.c
    kernels/device/tape.c
    kernels/device/workers.c
    kernels/evolve/shared_tile.c
    kernels/fused/cpu_loss.c
    kernels/fused/cpu_product.c
    kernels/fused/cpu_rollout.c
    kernels/fused/cpu_tower.c
    kernels/fused/cpu_update.c
    kernels/fused/fused.c
    kernels/image/convolver.c
    kernels/image/cpu_dense.c
    kernels/image/cpu_first.c
    kernels/image/cpu_indexed.c
    kernels/image/cpu_maps.c
    kernels/image/cpu_trunk.c
    kernels/image/gpu_plan.c
    kernels/image/gpu_trunk.c
    kernels/image/trunk.c
    kernels/image/trunk_layout.c
    kernels/nn/actor_critic.c
    kernels/nn/actor_critic_plan.c
    kernels/nn/lstm.c
    kernels/nn/mlp.c
    multi_gpu/check.c
    multi_gpu/collectives.c
    multi_gpu/connection.c
    multi_gpu/fork.c
    multi_gpu/launcher.c
    multi_gpu/local.c
    multi_gpu/nccl.c
    multi_gpu/ranks.c
    multi_gpu/watchdog.c
    sim/action_text.c
    sim/atari/family.c
    sim/atari/games.c
    sim/atari/ids.c
    sim/atari/insert.c
    sim/atari/rom.c
    sim/atari/start.c
    sim/atari/table.c
    sim/board/game.c
    sim/board/notation.c
    sim/lab/family.c
    sim/market/backtest.c
    sim/market/family.c
    sim/market/history.c
    sim/market/prices.c
    sim/market/prices_columns.c
    sim/market/prices_guesses.c
    sim/market/prices_number.c
    sim/market/prices_order.c
    sim/market/prices_spelling.c
    sim/market/prices_splits.c
    sim/market/prices_symbols.c
    sim/market/prices_table.c
    sim/market/prices_time.c
    sim/market/prices_words.c
    sim/preprocess/darkroom.c
    sim/preprocess/options.c
    sim/preprocess/wrappers.c
    sim/registry.c
    sim/roaming.c
    sim/sim.c
    sim/task.c
    sim/task_files.c
    sim/task_names.c
    sim/task_originals.c
    sim/task_spaces.c
    sim/walk.c
    ${train_sources}
    ${user_sources}
)
macro(embed table)
    file(GLOB files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${ARGN})
    hotloop_embed(hotloop ${table} ${files})
endmacro()
embed(samples samples/*.yml)
embed(sample_environments samples/*.c)
embed(checked_sources sim/user/checked/*)
embed(report_styles train/report/report.css)
# What a user's environment is compiled with. The last four make the cache's key follow them.
embed(environment_headers base/common.h base/error.h include/hotloop/*.h kernels/*/*.h kernels/*/*.cuh
    kernels/evolve/shared_tile.c kernels/fused/cpu_product.c sim/*.h sim/*/*.h
    kernels/device/nvrtc.c kernels/device/ptx.c sim/user/compile.c sim/user/unit.c)
set_target_properties(hotloop PROPERTIES OUTPUT_NAME hotloop_host)
target_link_libraries(hotloop PUBLIC hotloop_base Threads::Threads ${CMAKE_DL_LIBS})
if(HOTLOOP_CUDA)
    target_sources(hotloop PRIVATE kernels/device/cuda.c kernels/device/cublas.c)
    target_include_directories(hotloop SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()
if(HOTLOOP_CUDA AND cudnn_headers)
    target_sources(hotloop PRIVATE kernels/device/cudnn.c kernels/device/cudnn_plan.c)
    target_include_directories(hotloop SYSTEM PRIVATE ${cudnn_headers})
else()
    target_sources(hotloop PRIVATE kernels/device/no_cudnn.c)
endif()
if(HOTLOOP_MPI)
    target_sources(hotloop PRIVATE multi_gpu/mpi.c)
    target_link_libraries(hotloop PRIVATE MPI::MPI_C)
else()
    target_sources(hotloop PRIVATE multi_gpu/no_mpi.c)
endif()

hotloop_add_kernels(hotloop
    kernels/boardnet/fold.c
    kernels/boardnet/norm.c
    kernels/device/blas.c
    kernels/device/phase.c
    kernels/evolve/ascent.c
    kernels/evolve/breeding.c
    kernels/evolve/cholesky.c
    kernels/evolve/cma_product.c
    kernels/evolve/cma_sample.c
    kernels/evolve/cma_update.c
    kernels/evolve/generation.c
    kernels/evolve/hall.c
    kernels/evolve/lockstep.c
    kernels/evolve/population.c
    kernels/evolve/ranking.c
    kernels/fused/update.cu
    kernels/image/gpu_fold.c
    kernels/image/gpu_maps.c
    kernels/image/gpu_parameters.c
    kernels/image/patches.c
    kernels/image/trial.c
    kernels/nn/elementwise.c
    kernels/nn/lstm_cell.c
    kernels/optim/adam.c
    kernels/optim/rmsprop.c
    kernels/rl/collect.c
    kernels/rl/collect_pictures.c
    kernels/rl/episodes.c
    sim/preprocess/stacking.c
    kernels/rl/feed.c
    kernels/rl/gae.c
    kernels/rl/impala_control.c
    kernels/rl/moments.c
    kernels/rl/normaliser.c
    kernels/rl/ppo_control.c
    kernels/rl/ppo_minibatch.c
    kernels/rl/random_actions.c
    kernels/rl/report.c
    kernels/rl/statistics.c
    kernels/rl/unrolls.c
    kernels/rl/vtrace.c
    kernels/search/bout.c
    kernels/search/coach.c
    kernels/search/lesson.c
    kernels/search/replay.c
    kernels/search/tree.c
    multi_gpu/traffic.c
    sim/market/features.c
)
hotloop_add_environments(hotloop
    samples/breakout.c
    samples/quadrotor.c
    sim/atari/atari.c
    sim/board/connect4.c
    sim/board/othello.c
    sim/board/othello6.c
    sim/board/tictactoe.c
    sim/classic/acrobot.c
    sim/classic/cartpole.c
    sim/classic/mountain_car.c
    sim/classic/mountain_car_continuous.c
    sim/classic/pendulum.c
    sim/heist/heist.c
    sim/lab/lab.c
    sim/market/market.c
)
hotloop_build_gpu_code(hotloop)

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c)
add_library(hotloop_commands OBJECT ${command_sources})
target_link_libraries(hotloop_commands PUBLIC hotloop)
include(cmake/Commit.cmake)

add_executable(hotloop_cli)
set_target_properties(hotloop_cli PROPERTIES OUTPUT_NAME hotloop)
target_link_libraries(hotloop_cli PRIVATE hotloop_commands hotloop hotloop_gpu)

include(cmake/Library.cmake)
include(cmake/Install.cmake)

if(HOTLOOP_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
