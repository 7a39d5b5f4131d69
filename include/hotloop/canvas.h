// Shapes for an environment's pictures. x runs right and y down, in pixels.
// Each call is made by the whole team, and later shapes cover earlier ones.
#ifndef HOTLOOP_CANVAS_H
#define HOTLOOP_CANVAS_H

#include "maths.h"
#include "team.h"

typedef uint32_t HlColor; // 0xRRGGBB

typedef struct {
    uint8_t *pixels; // [height][width][3]
    int32_t width, height;
    HlTeam team;
} HlCanvas;

typedef struct {
    int32_t left, top, width, height; // an empty one has no rows
} HlWindow;

// The first pixel whose centre is at or past an edge. NaN counts as before the canvas.
HL_FN int32_t hl_canvas_edge(float edge, int32_t size) {
    return edge > 0.0f ? (int32_t)ceilf(hl_clamp(edge, 0.0f, (float)size) - 0.5f) : 0;
}

HL_FN HlWindow hl_canvas_window(const HlCanvas *canvas, float left, float top, float right,
                                float bottom) {
    HlWindow window;
    window.left = hl_canvas_edge(left, canvas->width);
    window.top = hl_canvas_edge(top, canvas->height);
    window.width = hl_canvas_edge(right, canvas->width) - window.left;
    window.height = hl_canvas_edge(bottom, canvas->height) - window.top;
    if (window.width < 1) window.width = 1, window.height = 0;
    return window;
}

HL_FN void hl_canvas_paint(const HlCanvas *canvas, int32_t x, int32_t y, HlColor color) {
    uint8_t *pixel = canvas->pixels + 3 * ((int64_t)y * canvas->width + x);
    pixel[0] = (uint8_t)(color >> 16);
    pixel[1] = (uint8_t)(color >> 8);
    pixel[2] = (uint8_t)color;
}

HL_FN void hl_draw_box(const HlCanvas *canvas, float left, float top, float right, float bottom,
                       HlColor color) {
    HlWindow window = hl_canvas_window(canvas, left, top, right, bottom);
    HL_EACH (canvas->team, i, window.width * window.height) {
        hl_canvas_paint(canvas, window.left + i % window.width, window.top + i / window.width,
                        color);
    }
    hl_sync(canvas->team);
}

HL_FN void hl_draw_clear(const HlCanvas *canvas, HlColor color) {
    hl_draw_box(canvas, 0.0f, 0.0f, (float)canvas->width, (float)canvas->height, color);
}

// Everything within radius of the segment from (x0, y0) to (x1, y1).
HL_FN void hl_draw_line(const HlCanvas *canvas, float x0, float y0, float x1, float y1,
                        float radius, HlColor color) {
    HlWindow window = hl_canvas_window(canvas, fminf(x0, x1) - radius, fminf(y0, y1) - radius,
                                       fmaxf(x0, x1) + radius, fmaxf(y0, y1) + radius);
    float dx = x1 - x0, dy = y1 - y0;
    float length2 = dx * dx + dy * dy + 1e-12f;
    HL_EACH (canvas->team, i, window.width * window.height) {
        int32_t x = window.left + i % window.width, y = window.top + i / window.width;
        float px = (float)x + 0.5f - x0, py = (float)y + 0.5f - y0;
        float along = hl_clamp((px * dx + py * dy) / length2, 0.0f, 1.0f);
        px -= along * dx;
        py -= along * dy;
        if (px * px + py * py <= radius * radius) hl_canvas_paint(canvas, x, y, color);
    }
    hl_sync(canvas->team);
}

HL_FN void hl_draw_disc(const HlCanvas *canvas, float x, float y, float radius, HlColor color) {
    hl_draw_line(canvas, x, y, x, y, radius, color);
}

#endif
