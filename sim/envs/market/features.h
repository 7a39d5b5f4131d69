// Turns bars into rows of features on a device. A row depends on its own bar and earlier ones
// alone, to the last bit, and is the same on every device.
#ifndef SIM_ENVS_MARKET_FEATURES_H
#define SIM_ENVS_MARKET_FEATURES_H

#include "kernels/device/kernel.h"
#include "sim/envs/market/row.h"

#if !HL_GPU
// The bytes of the rows, and of the kernels' working memory after them.
size_t market_features_bytes(int64_t bars);
// Both arrays are on the device. Rows before MARKET_WARM_UP are left incomplete.
void market_features_compute(Queue *queue, const Bar *bars, int64_t count, MarketRow *rows);
#endif

#endif
