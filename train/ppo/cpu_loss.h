// One tower's loss over a tile of samples on a CPU.
#ifndef TRAIN_PPO_CPU_LOSS_H
#define TRAIN_PPO_CPU_LOSS_H

#include "kernels/fused/mlp.h"

// As fused_loss, for up to CPU_TILE records and their rows of outputs.
void cpu_tile_loss(const PpoLoss *loss, int32_t tower, float *const *records, float *outputs,
                   int32_t count, float terms[TOWER_TERMS]);

#endif
