// A chart in SVG. Its plot stretches with the page, while its text and lines keep their size.
#ifndef TOOLS_REPORT_CHART_H
#define TOOLS_REPORT_CHART_H

#include <stdio.h>

#include "tools/report/curve.h"
#include "tools/report/scale.h"

typedef struct {
    FILE *out;
    Scale x, y; // which must cover all that is drawn
    bool small;
} Chart;

Chart chart_of(FILE *out, ScaleKind x, bool small);
void chart_cover(Chart *chart, const CurvePoint *points, int count);

void chart_begin(Chart *chart, const char *title, const char *against);
void chart_end(const Chart *chart);

// `style` names classes of report.css, and `name` shows under the pointer. A curve of few points
// marks them.
void chart_curve(const Chart *chart, const CurvePoint *points, int count, const char *style,
                 const char *name);
// Dots that would hide each other are drawn once.
void chart_dots(const Chart *chart, const CurvePoint *points, int count, const char *style,
                const char *name);

#endif
