#include "tools/report/scale.h"

#include <math.h>
#include <stdio.h>

#include "base/common.h"

enum { LABELLED_CHOICES = 8, LABEL_BYTES = 40 };

Scale scale_of(ScaleKind kind) { return (Scale){kind, .low = INFINITY, .high = -INFINITY}; }

// A logarithmic scale keeps the logarithms of its ends.
static double warp(const Scale *s, double value) {
    return s->kind == SCALE_LOG ? log10(value) : value;
}

void scale_cover(Scale *s, double value) {
    s->low = fmin(s->low, warp(s, value));
    s->high = fmax(s->high, warp(s, value));
}

double scale_place(const Scale *s, double value) {
    return (warp(s, value) - s->low) / (s->high - s->low);
}

static void add_tick(Scale *s, double value, ShortText label) {
    double place = scale_place(s, value);
    if (s->tick_count == SCALE_MAX_TICKS || !(place > -1e-9 && place < 1 + 1e-9)) return;
    s->ticks[s->tick_count].value = value;
    s->ticks[s->tick_count++].label = label;
}

// `size` is that of the largest label on the axis, so that all have one unit.
static ShortText label_of(double value, double size) {
    static const char *const units[] = {"", "K", "M", "B", "T"};
    int unit = size >= 1e4 && size < 1e15 && value != 0 ? (int)log10(size) / 3 : 0;
    bool tiny = size < 1e-3 && value != 0;
    double exponent = tiny ? floor(log10(size) + 1e-9) : 3 * unit;
    ShortText label;
    if (tiny)
        snprintf(label.text, sizeof label.text, "%.8ge%.0f", value / pow(10, exponent), exponent);
    else snprintf(label.text, sizeof label.text, "%.8g%s", value / pow(10, exponent), units[unit]);
    return label;
}

// The smallest of 1, 2 or 5 times a power of ten that is at least `least`.
static double round_step(double least) {
    double power = pow(10, floor(log10(least))), ratio = least / power;
    return power * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
}

static void tick_evenly(Scale *s, double low, double high, int ticks) {
    bool timed = s->kind == SCALE_SECONDS;
    double unit = !timed || high < 180 ? 1 : high < 3 * 3600 ? 60 : 3600;
    double step = unit * round_step((high - low) / unit / ticks), size = fmax(-low, high);
    if (s->kind == SCALE_WHOLE) step = fmax(step, 1);
    for (int i = 0; i < SCALE_MAX_TICKS; i++) {
        double value = (floor(low / step) + i) * step;
        ShortText label = label_of(value / unit, size / unit), number = label;
        if (timed)
            snprintf(label.text, sizeof label.text, "%.32s %s", number.text,
                     unit == 1    ? "s"
                     : unit == 60 ? "min"
                                  : "h");
        add_tick(s, value, label);
    }
}

static void tick_powers(Scale *s, int ticks) {
    double stride = ceil((s->high - s->low) / ticks);
    for (int i = 0; i < SCALE_MAX_TICKS; i++) {
        double value = pow(10, (floor(s->low / stride) + i) * stride);
        add_tick(s, value, label_of(value, value));
    }
    if (s->tick_count >= 2) return;
    s->tick_count = 0;
    tick_evenly(s, pow(10, s->low), pow(10, s->high), 3);
}

// The labels divide the axis among them. If there are too many, they are replaced by numbers.
static void tick_choices(Scale *s, int ticks) {
    int count = (int)json_array_size(s->choices);
    s->low = -0.5, s->high = count - 0.5;
    if (count > LABELLED_CHOICES) tick_evenly(s, 0, count - 1, ticks);
    for (int i = 0; count <= LABELLED_CHOICES && i < count; i++) {
        const json_t *choice = json_array_get(s->choices, (size_t)i);
        ShortText label = json_is_object(choice) ? label_of(i, i) : text_value(choice), all = label;
        const char *text = json_is_string(choice) ? json_string_value(choice) : all.text;
        int room = MAX(LABEL_BYTES / count, 6), length = snprintf(NULL, 0, "%s", text);
        while (room < length && (text[room] & 0xc0) == 0x80) room--; // whole characters
        snprintf(label.text, sizeof label.text, "%.*s%s", room, text, length > room ? "…" : "");
        add_tick(s, i, label);
    }
}

void scale_settle(Scale *s, int ticks, double margin) {
    if (s->low > s->high) s->low = 0, s->high = 1;
    double size = fmax(-s->low, s->high), spare = margin * (s->high - s->low);
    if (s->high - s->low <= 1e-6 * size + 1e-100) spare = size > 1e-90 ? size / 10 : 1;
    s->low -= spare, s->high += spare;
    if (s->kind == SCALE_CHOICES) tick_choices(s, ticks);
    else if (s->kind == SCALE_LOG) tick_powers(s, ticks);
    else tick_evenly(s, s->low, s->high, ticks);
}
