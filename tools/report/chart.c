#include "tools/report/chart.h"

#include <math.h>
#include <string.h>

#include "base/common.h"
#include "tools/report/html.h"

// The plot is a square of whole units, which the browser stretches.
enum { PLOT = 1000, DOT_CELL = 12, DOT_CELLS = PLOT / DOT_CELL + 1, MARKED_POINTS = 24 };

typedef struct {
    int x, y;
} ChartPoint;

static int units(double place) { return (int)lround(PLOT * fmin(fmax(place, 0), 1)); }

static ChartPoint spot_of(const Chart *c, double x, double y) {
    return (ChartPoint){units(scale_place(&c->x, x)), PLOT - units(scale_place(&c->y, y))};
}

Chart chart_of(FILE *out, ScaleKind x, bool small) {
    return (Chart){out, scale_of(x), scale_of(SCALE_LINEAR), small};
}

void chart_cover(Chart *c, const CurvePoint *points, int count) {
    for (int i = 0; i < count; i++) {
        scale_cover(&c->x, points[i].x);
        scale_cover(&c->y, points[i].low);
        scale_cover(&c->y, points[i].high);
    }
}

void chart_begin(Chart *c, const char *title, const char *against) {
    scale_settle(&c->x, c->small ? 5 : 6, 0.02);
    scale_settle(&c->y, c->small ? 5 : 6, 0.04);
    int widest = 3;
    for (int i = 0; i < c->y.tick_count; i++)
        widest = MAX(widest, (int)strlen(c->y.ticks[i].label.text));
    html(c->out,
         "<figure class=\"%s\" style=\"--digits:%d\"><figcaption>%s <span>%s</span></figcaption>\n"
         "<div class=\"plot\"><svg role=\"img\" aria-label=\"%s %s\">",
         c->small ? "small" : "large", widest, title, against, title, against);
    for (int i = 0; i < c->y.tick_count; i++) {
        int y = PLOT - units(scale_place(&c->y, c->y.ticks[i].value));
        html(c->out, "<line x2=\"100%%\" y1=\"%d.%d%%\" y2=\"%d.%d%%\"/>", y / 10, y % 10, y / 10,
             y % 10);
        html(c->out, "<text class=\"y\" y=\"%d.%d%%\">%s</text>", y / 10, y % 10,
             c->y.ticks[i].label.text);
    }
    for (int i = 0; i < c->x.tick_count; i++) {
        int x = units(scale_place(&c->x, c->x.ticks[i].value));
        html(c->out, "<text class=\"x\" x=\"%d.%d%%\" y=\"100%%\">%s</text>", x / 10, x % 10,
             c->x.ticks[i].label.text);
    }
    html(c->out, "\n<svg viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\">\n", PLOT, PLOT);
}

void chart_end(const Chart *c) { html(c->out, "</svg></svg></div></figure>\n"); }

// Moves are relative, which halves a path's text. `pen` is NULL at its start.
static ChartPoint draw_to(FILE *out, const ChartPoint *pen, ChartPoint to) {
    if (!pen) html(out, "M%d %dl", to.x, to.y);
    else html(out, " %d %d", to.x - pen->x, to.y - pen->y);
    return to;
}

static void draw_band(const Chart *c, const CurvePoint *points, int count) {
    bool wide = false;
    for (int i = 0; i < count; i++)
        wide |= spot_of(c, 0, points[i].low).y - spot_of(c, 0, points[i].high).y > 2;
    if (!wide) return;
    html(c->out, "<path class=\"%s\" d=\"", count > 1 ? "band" : "line");
    ChartPoint pen;
    for (int i = 0; i < 2 * count; i++) {
        const CurvePoint *p = &points[i < count ? i : 2 * count - 1 - i];
        pen = draw_to(c->out, i ? &pen : NULL, spot_of(c, p->x, i < count ? p->high : p->low));
    }
    html(c->out, "\"/>");
}

static void draw_line(const Chart *c, const CurvePoint *points, int count) {
    for (int i = 0; i + 1 < count;) {
        bool partial = points[i].partial || points[i + 1].partial;
        html(c->out, "<path class=\"line%s\" d=\"", partial ? " partial" : "");
        ChartPoint pen = draw_to(c->out, NULL, spot_of(c, points[i].x, points[i].y));
        for (; i + 1 < count && partial == (points[i].partial || points[i + 1].partial); i++)
            pen = draw_to(c->out, &pen, spot_of(c, points[i + 1].x, points[i + 1].y));
        html(c->out, "\"/>");
    }
}

// A dot is a line of no length with round ends, which stays round when the plot is stretched.
static void draw_dots(const Chart *c, const CurvePoint *points, int count, const char *style) {
    bool taken[DOT_CELLS][DOT_CELLS] = {{false}};
    html(c->out, "<path class=\"%s\" d=\"", style);
    for (int i = 0; i < count; i++) {
        ChartPoint spot = spot_of(c, points[i].x, points[i].y);
        bool *cell = &taken[spot.x / DOT_CELL][spot.y / DOT_CELL];
        if (!*cell) html(c->out, "M%d %dh0", spot.x, spot.y);
        *cell = true;
    }
    html(c->out, "\"/>");
}

void chart_curve(const Chart *c, const CurvePoint *points, int count, const char *style,
                 const char *name) {
    if (!count) return;
    html(c->out, "<g class=\"%s\"><title>%s</title>", style, name);
    draw_band(c, points, count);
    draw_line(c, points, count);
    if (count <= MARKED_POINTS) draw_dots(c, points, count, count > 1 ? "marks" : "dots");
    html(c->out, "</g>\n");
}

void chart_dots(const Chart *c, const CurvePoint *points, int count, const char *style,
                const char *name) {
    if (!count) return;
    html(c->out, "<g class=\"%s\"><title>%s</title>", style, name);
    draw_dots(c, points, count, "dots");
    html(c->out, "</g>\n");
}
