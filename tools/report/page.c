#include "tools/report/page.h"

#include "base/embedded.h"

extern const Embedded report_styles[];

enum { COLOURS = 8, NAMES_IN_TITLE = 3 };

// After the colours are used up, they come again with dashes.
ShortText page_style(int seed_group) {
    ShortText style;
    snprintf(style.text, sizeof style.text, "group g%d c%d%s", seed_group, seed_group % COLOURS,
             seed_group / COLOURS % 2 ? " dashed" : "");
    return style;
}

void page_key(FILE *out, const ReportInput *r, int seed_group) {
    html(out, "<span class=\"key %s\" tabindex=\"0\">%s</span>", page_style(seed_group).text,
         seed_group_name(&r->seed_groups[seed_group]).text);
}

// Sweeps bring their best trials with them, so they alone name a page that has any.
static void write_title(FILE *out, const ReportInput *r) {
    int count = 0;
    for (const SweepSummary *t = r->sweeps; t; t = t->next)
        if (count++ < NAMES_IN_TITLE)
            html(out, "%s%s", count > 1 ? ", " : "", t->study.folder.text);
    for (int i = 0; !r->sweeps && i < r->seed_group_count; i++)
        if (count++ < NAMES_IN_TITLE)
            html(out, "%s%s", count > 1 ? ", " : "", seed_group_name(&r->seed_groups[i]).text);
    if (count > NAMES_IN_TITLE) html(out, " and %d more", count - NAMES_IN_TITLE);
}

static void write_head(FILE *out, const ReportInput *r) {
    html(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\"/>\n"
              "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"/>\n"
              "<meta http-equiv=\"Content-Security-Policy\" "
              "content=\"default-src 'none'; style-src 'unsafe-inline'\"/>\n<title>");
    write_title(out, r);
    html(out, " · hotloop report</title>\n<style>\n");
    fputs(report_styles[0].text, out);
    // Pointing at a group's name fades the others.
    for (int i = 0; r->seed_group_count > 1 && i < r->seed_group_count; i++)
        html(out, "main:has(.key.g%d:is(:hover,:focus)) g.group:not(.g%d){opacity:.1}\n", i, i);
    html(out, "</style>\n</head>\n");
}

bool page_write(FILE *out, const ReportInput *r, Error *error) {
    write_head(out, r);
    html(out, "<body><main>\n<header><p>hotloop report</p><h1>");
    write_title(out, r);
    html(out, "</h1></header>\n");
    for (const SweepSummary *t = r->sweeps; t; t = t->next)
        if (!page_sweep(out, t, error)) return false;
    if (r->seed_group_count) {
        page_runs(out, r);
        if (!page_curves(out, r, error)) return false;
        page_phases(out, r);
        page_settings(out, r);
    }
    html(out, "<footer>hotloop %s</footer>\n</main></body>\n</html>\n", HOTLOOP_VERSION);
    return true;
}
