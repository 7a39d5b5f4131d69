// Paints a frame of 64 x 64 tones, a byte each, which fits a team's scratch memory where colours
// would not. A pixel shows what lies under its centre.
#ifndef SIM_ENVS_HEIST_RENDER_H
#define SIM_ENVS_HEIST_RENDER_H

#include "sim/envs/heist/art.h"

enum { HEIST_FRAME = 64, HEIST_FRAME_WORDS = HEIST_FRAME * HEIST_FRAME / 4 };

// A GPU spreads rows and sprites over many lanes, and a CPU's one lane takes them whole.
enum {
    HEIST_RUN_WORDS = HL_GPU ? 4 : HEIST_FRAME / 4,
    HEIST_SPRITE_COLUMNS = HL_GPU ? 8 : 1,
    HEIST_SPRITE_ROWS = HL_GPU ? 4 : 1,
    HEIST_SPRITE_LANES = HEIST_SPRITE_COLUMNS * HEIST_SPRITE_ROWS
};

// The frame is the part, from pixel (left, top), of the view magnified `zoom` times.
typedef struct {
    int32_t zoom, left, top;
    int32_t cells; // across the view
    float x, y;    // the view's top left corner in the world
} HeistCamera;

HL_FN HeistCamera heist_camera(const HeistOptions *options, const Heist *s, int32_t zoom,
                               int32_t left, int32_t top) {
    int32_t side = heist_side(options->distribution_mode);
    HeistCamera whole = {zoom, left, top, side, 0.0f, (float)side};
    HeistCamera near = {
        zoom, left, top, 2 * HEIST_MARGIN, s->player.x - HEIST_MARGIN, s->player.y + HEIST_MARGIN};
    return side == HEIST_MAX_SIDE ? near : whole;
}

// The ground is measured from the corner of the margin, in 2^-16 of a cell. Walls reach 0.02 of a
// cell past their own.
enum { HEIST_UNIT = 1 << 16, HEIST_TEXEL = HEIST_UNIT / 8, HEIST_OVERHANG = HEIST_UNIT / 50 };

typedef struct {
    uint32_t floors;           // a bit for each cell
    uint32_t flooring, mortar; // a bit for each texel
} HeistStrip;

HL_FN uint32_t heist_ground_tone(HeistStrip strip, uint32_t x) {
    uint32_t open = strip.floors >> (x - HEIST_OVERHANG) / HEIST_UNIT &
                    strip.floors >> (x + HEIST_OVERHANG) / HEIST_UNIT & 1;
    uint32_t second = (open ? strip.flooring : strip.mortar) >> x / HEIST_TEXEL % 32 & 1;
    return (open ? HEIST_TONE_FLOOR : HEIST_TONE_WALL) + second;
}

HL_FN void heist_paint_ground(const Heist *s, HeistCamera camera, HlTeam team) {
    int32_t pitch = camera.cells * (HEIST_UNIT / HEIST_FRAME) / camera.zoom;
    uint32_t left = (uint32_t)((int32_t)(camera.x * HEIST_UNIT) + HEIST_MARGIN * HEIST_UNIT +
                               camera.left * pitch + pitch / 2);
    uint32_t top = (uint32_t)((int32_t)(camera.y * HEIST_UNIT) + HEIST_MARGIN * HEIST_UNIT -
                              camera.top * pitch - pitch / 2);
    uint32_t *frame = (uint32_t *)__builtin_assume_aligned(team.scratch, 16);
    HEIST_PLAIN_LOOP
    HL_EACH (team, run, HEIST_FRAME_WORDS / HEIST_RUN_WORDS) {
        uint32_t pixel = 4 * HEIST_RUN_WORDS * (uint32_t)run, y = top - pixel / HEIST_FRAME * pitch;
        int32_t row = (int32_t)(y / HEIST_TEXEL);
        HeistStrip strip = {s->floors[(y - HEIST_OVERHANG) / HEIST_UNIT] &
                                s->floors[(y + HEIST_OVERHANG) / HEIST_UNIT],
                            heist_flooring(s, row), heist_mortar(row)};
        uint32_t *words = frame + (int64_t)run * HEIST_RUN_WORDS;
        for (int32_t i = 0; i < HEIST_RUN_WORDS; i++) {
            uint32_t x = left + (pixel % HEIST_FRAME + 4 * i) * pitch;
            words[i] = heist_ground_tone(strip, x) | heist_ground_tone(strip, x + pitch) << 8 |
                       heist_ground_tone(strip, x + 2 * pitch) << 16 |
                       heist_ground_tone(strip, x + 3 * pitch) << 24;
        }
    }
    hl_sync(team);
}

// A centre and half sizes, in pixels of the unmagnified view.
typedef struct {
    float x, y, across, down;
} HeistBox;

HL_FN HeistBox heist_project(HeistCamera camera, float x, float y, float across, float up) {
    float scale = HEIST_FRAME / (float)camera.cells;
    HeistBox box = {(x - camera.x) * scale, (camera.y - y) * scale, across * scale, up * scale};
    return box;
}

// The pixels of the frame that a sprite spans along one axis, and their texels in 2^-16.
typedef struct {
    int32_t first, end, texel, pitch;
} HeistSpan;

HL_FN HeistSpan heist_span(float centre, float half, int32_t zoom, int32_t origin) {
    float low = (centre - half) * (float)zoom - (float)origin, size = 2.0f * half * (float)zoom;
    float pitch = 7.999f * HEIST_UNIT / size; // rounding must not reach a ninth texel
    int32_t first = hl_canvas_edge(low, HEIST_FRAME);
    HeistSpan span = {first, hl_canvas_edge(low + size, HEIST_FRAME),
                      (int32_t)(((float)first + 0.5f - low) * pitch), (int32_t)pitch};
    return span;
}

// Paints the part of a sprite that belongs to one of its HEIST_SPRITE_LANES lanes.
HL_FN void heist_paint_sprite(const HeistOptions *options, HeistCamera camera, HeistSprite sprite,
                              HeistBox box, int32_t lane, uint8_t *frame) {
    HeistSpan across = heist_span(box.x, box.across, camera.zoom, camera.left);
    HeistSpan down = heist_span(box.y, box.down, camera.zoom, camera.top);
    if (options->use_monochrome_assets) sprite.cover = ~0ull;
    HEIST_PLAIN_LOOP
    for (int32_t y = down.first + lane / HEIST_SPRITE_COLUMNS; y < down.end;
         y += HEIST_SPRITE_ROWS) {
        int32_t row = 56 - 8 * ((down.texel + (y - down.first) * down.pitch) >> 16);
        uint32_t cover = (uint32_t)(sprite.cover >> row), second = (uint32_t)(sprite.second >> row);
        uint32_t third = (uint32_t)(sprite.third >> row);
        HEIST_PLAIN_LOOP
        for (int32_t x = across.first + lane % HEIST_SPRITE_COLUMNS; x < across.end;
             x += HEIST_SPRITE_COLUMNS) {
            int32_t bit = 7 - ((across.texel + (x - across.first) * across.pitch) >> 16);
            if (cover >> bit & 1)
                frame[HEIST_FRAME * y + x] =
                    (uint8_t)(sprite.tone + (second >> bit & 1) + 2 * (third >> bit & 1));
        }
    }
}

// Leaves the frame in the team's scratch memory, and ends with a barrier. Items never overlap each
// other, nor do held keys.
HL_FN void heist_paint(const HeistOptions *options, const Heist *s, HeistCamera camera,
                       HlTeam team) {
    uint8_t *frame = (uint8_t *)team.scratch;
    heist_paint_ground(s, camera, team);
    HEIST_PLAIN_LOOP
    HL_EACH (team, i, HEIST_ITEMS * HEIST_SPRITE_LANES) {
        HeistItem item = s->items[i / HEIST_SPRITE_LANES];
        if (item.kind == HEIST_GONE) continue;
        HeistBox box = heist_project(camera, item.x, item.y, heist_half_width(item.kind),
                                     heist_half_height(item.kind));
        heist_paint_sprite(options, camera, heist_item_sprite(item.kind, item.colour), box,
                           i % HEIST_SPRITE_LANES, frame);
    }
    hl_sync(team);
    HEIST_PLAIN_LOOP
    HL_EACH (team, lane, HEIST_SPRITE_LANES) {
        HeistBox box = heist_project(camera, s->player.x, s->player.y, HEIST_RADIUS, HEIST_RADIUS);
        heist_paint_sprite(options, camera, heist_player_sprite(s->facing), box, lane, frame);
    }
    hl_sync(team);
    if (s->keys == 0) return;
    HEIST_PLAIN_LOOP
    HL_EACH (team, i, HEIST_COLOURS * HEIST_SPRITE_LANES) {
        int32_t colour = i / HEIST_SPRITE_LANES;
        bool upright = !options->use_monochrome_assets; // procgen does not turn a plain rectangle
        HeistBox box = {61.6f - 3.84f * (float)colour, 3.8f, upright ? 1.2f : 1.92f,
                        upright ? 1.92f : 1.2f};
        if (s->keys >> colour & 1)
            heist_paint_sprite(options, camera, heist_held_sprite(colour), box,
                               i % HEIST_SPRITE_LANES, frame);
    }
    hl_sync(team);
}

#endif
