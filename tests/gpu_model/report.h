// The model's result: as JSON, and from that as a table or as rows of the ledger.
#ifndef TESTS_GPU_MODEL_REPORT_H
#define TESTS_GPU_MODEL_REPORT_H

#include "tests/gpu_model/recorder.h"

namespace model {

// With `lines`, the kernels that take most of the time get a profile by source line.
json_t *describe(const char *config, const Card &card, const Work &work, const Recorder &recorder,
                 bool lines);

void print_table(const json_t *result);
void print_ledger(const json_t *result);

} // namespace model

#endif
