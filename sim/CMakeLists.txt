set(environments
    ../samples/breakout.c
    ../samples/quadrotor.c
    envs/atari/atari.c
    envs/board/*.c
    envs/classic/*.c
    envs/heist/heist.c
    envs/lab/lab.c
    envs/market/market.c
)
hotloop_add_sources(EXCEPT ${environments} jit/checked/main.c)
hotloop_add_environments(hotloop ${environments})
hotloop_add_kernels(hotloop envs/market/features.c preprocess/stacking.c)

hotloop_embed(checked_sources sim/jit/checked/*)
# What a user's environment is compiled with. The last four make the cache's key follow them.
hotloop_embed(environment_headers base/common.h base/error.h include/hotloop/*.h kernels/*/*.h
    kernels/*/*.cuh kernels/evolve/brain/*.h kernels/evolve/low_rank_tile.c kernels/device/cpu_gemm.c
    kernels/nn/ops/table.h sim/*.h sim/*/*.h sim/envs/*/*.h
    kernels/device/nvrtc.c kernels/device/ptx.c sim/jit/compile.c sim/jit/unit.c)
