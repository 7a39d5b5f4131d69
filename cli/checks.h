// How `doctor` and `check-env` report a check.
#ifndef CLI_CHECKS_H
#define CLI_CHECKS_H

#include <stdio.h>

#include "base/text.h"
#include "tools/check/self_check.h"

// Returns the result as JSON, and also prints it as text unless `json` is set.
static inline json_t *report_check(const char *name, CheckResult verdict, const Error *note,
                                   bool json) {
    static const char *const verdicts[] = {"ok", "skipped", "warning", "failed", "failed"};
    if (!json) printf("  %-8s %-13s %s\n", verdicts[verdict], name, note->message);
    fflush(stdout);
    return json_pack("{s:s, s:s, s:o}", "name", name, "status", verdicts[verdict], "note",
                     text_json_string(note->message));
}

#endif
