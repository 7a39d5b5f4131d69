// A report's one HTML page, and its sections. docs/reports.md says what they show.
#ifndef TOOLS_REPORT_PAGE_H
#define TOOLS_REPORT_PAGE_H

#include "tools/report/html.h"
#include "tools/report/report_input.h"

// The same folders give the same bytes.
bool page_write(FILE *out, const ReportInput *report_input, Error *error);

bool page_sweep(FILE *out, const SweepSummary *trials, Error *error);
void page_runs(FILE *out, const ReportInput *report_input);
bool page_curves(FILE *out, const ReportInput *report_input, Error *error);
void page_phases(FILE *out, const ReportInput *report_input);
void page_settings(FILE *out, const ReportInput *report_input);

// The CSS classes that give a seed group its colour, and its legend entry.
ShortText page_style(int seed_group);
void page_key(FILE *out, const ReportInput *report_input, int seed_group);

#endif
