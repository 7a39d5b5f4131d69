// The kernel that copies a report to the host.
#include "kernels/rl/report.h"

HL_FN void report_post(const ReportPost *a, int64_t word) {
    ((uint64_t *)a->to)[word] = ((const uint64_t *)a->from)[word];
}
MULTIRUN_ITEM_KERNEL(report_post, ReportPost)
