// How things look: the textures of surfaces, and the flat pieces that stand for objects.
// A colour has red in its lowest byte, as an observation does.
#ifndef SIM_ENVS_LAB_ART_H
#define SIM_ENVS_LAB_ART_H

#include "sim/envs/lab/state.h"

#define LAB_RGB(red, green, blue) ((uint32_t)(red) | (green) << 8 | (blue) << 16)

// `light` is from 0 to 1.
HL_FN uint32_t lab_lit(uint32_t colour, float light) {
    uint32_t level = (uint32_t)(int32_t)(light * 256.0f);
    return ((colour & 0xff00ffu) * level >> 8 & 0xff00ffu) |
           ((colour & 0xff00u) * level >> 8 & 0xff00u);
}

HL_FN uint32_t lab_key_colour(int32_t colour) {
    return colour == LAB_RED     ? LAB_RGB(235, 20, 30)
           : colour == LAB_GREEN ? LAB_RGB(20, 215, 40)
           : colour == LAB_BLUE  ? LAB_RGB(25, 45, 245)
           : colour == LAB_BLACK ? LAB_RGB(28, 28, 28)
                                 : LAB_RGB(255, 255, 255);
}

// The distance to the nearest whole number.
HL_FN float lab_zigzag(float x) { return fabsf(x - rintf(x)); }

// How strongly to draw thin lines at a depth: they fade before they would flicker.
HL_FN float lab_detail(float depth, float range) {
    return hl_clamp(1.0f - depth / range, 0.0f, 1.0f);
}

// A tile's light, for coordinates in tiles. Each has a tone of its own and a bevelled edge.
HL_FN float lab_tile(float u, float v, float detail) {
    float column = floorf(u), row = floorf(v);
    float tone = lab_zigzag(column * 0.382f + row * (0.271f + column * 0.133f));
    float du = fabsf(u - column - 0.5f), dv = fabsf(v - row - 0.5f);
    float edge = (du > dv ? du : dv) - 0.42f;
    return 1.0f - 0.36f * tone - 3.5f * detail * (edge > 0.0f ? edge : 0.0f);
}

HL_FN uint32_t lab_floor_colour(float x, float y, float detail) {
    return lab_lit(LAB_RGB(216, 132, 58), lab_tile(x * 0.02f, y * 0.02f, detail));
}

// Courses of blocks, each shifted by half a block.
HL_FN uint32_t lab_wall_colour(float along, float z, float light, float detail) {
    float v = z * (1.0f / 48), u = along * (1.0f / 96) + 0.5f * floorf(v);
    return lab_lit(LAB_RGB(72, 168, 88), light * lab_tile(u, v, detail));
}

// The clear sky, which pales towards the horizon and darkens below it.
HL_FN uint32_t lab_air_colour(float slope) {
    float high = hl_clamp(slope, 0.0f, 0.75f), low = hl_clamp(-slope, 0.0f, 0.75f);
    return LAB_RGB((int32_t)(140.0f - 110.0f * high - 110.0f * low),
                   (int32_t)(186.0f - 80.0f * high - 130.0f * low),
                   (int32_t)(226.0f - 10.0f * high - 120.0f * low));
}

// What clouds add to it, at a point of their layer.
HL_FN uint32_t lab_cloud_colour(float x, float y, float detail) {
    float a = lab_zigzag(0.43f * x + 0.19f * y), b = lab_zigzag(0.53f * y - 0.23f * x + a);
    float density = hl_clamp(7.0f * a * b - 0.45f, 0.0f, 1.0f) * detail;
    return (uint32_t)(int32_t)(density * 28.0f) * LAB_RGB(4, 3, 1);
}

enum { LAB_OVAL, LAB_RING, LAB_BAR, LAB_GEM };
enum { LAB_FRUIT_PIECES = 3, LAB_OBJECT_PIECES = 4, LAB_POSTS = 4 };

// A shape that faces the camera. Its centre is `side` to the right of its object, and `z` above it.
typedef struct {
    int32_t shape;
    uint32_t colour;
    float side, z, half_width, half_height;
} LabPiece;

HL_FN LabPiece lab_piece(int32_t shape, uint32_t colour, float side, float z, float half_width,
                         float half_height) {
    LabPiece piece = {shape, colour, side, z, half_width, half_height};
    return piece;
}

// Later pieces cover earlier ones. `turn` is the cosine of the item's angle to the screen.
HL_FN LabPiece lab_item_piece(int32_t kind, int32_t index, float turn) {
    float wide = fabsf(turn);
    if (kind == LAB_APPLE) {
        if (index == 0) return lab_piece(LAB_BAR, LAB_RGB(96, 60, 24), 0, 26, 1, 4);
        if (index == 1) return lab_piece(LAB_OVAL, LAB_RGB(240, 16, 28), 0, 12.5f, 12.5f, 12.5f);
        return lab_piece(LAB_OVAL, LAB_RGB(60, 200, 40), 5 * turn, 27.5f, 1 + 4 * wide, 2.2f);
    }
    if (kind == LAB_LEMON) {
        if (index == 2) return lab_piece(LAB_OVAL, LAB_RGB(255, 250, 40), 0, 15, 11 + wide, 13);
        float end = index ? 1.0f : -1.0f;
        return lab_piece(LAB_OVAL, LAB_RGB(226, 226, 30), 4 * end * turn, 15 + 11 * end, 3.5f, 4);
    }
    if (kind == LAB_GOAL) {
        uint32_t orange = LAB_RGB(255, 120, 0), bright = LAB_RGB(255, 176, 40);
        if (index == 0) return lab_piece(LAB_OVAL, orange, 0, 4, 16, 4);
        if (index == 1) return lab_piece(LAB_RING, bright, 0, 50, 6 + 28 * wide, 34);
        if (index == 2) return lab_piece(LAB_GEM, orange, 0, 50, 26, 42);
        return lab_piece(LAB_GEM, bright, 0, 50, 2 + 14 * (1 - wide), 42);
    }
    uint32_t colour = lab_key_colour(kind);
    if (index == 3) return lab_piece(LAB_RING, colour, 0, 64, 5 + 13 * wide, 18);
    if (index == 2) return lab_piece(LAB_BAR, colour, 0, 25, 4.5f, 25);
    return lab_piece(LAB_BAR, colour, 10 * turn, index ? 5.0f : 20.0f, 2 + 7 * wide, 4);
}

// Whether a shape covers (a, b), which run from -1 to 1 across it, to the right and up.
HL_FN bool lab_shape_covers(int32_t shape, float a, float b) {
    float round = a * a + b * b, hole = shape == LAB_RING ? 0.25f : 0.0f;
    float reach = shape == LAB_GEM ? fabsf(a) + fabsf(b) : shape == LAB_BAR ? 0.0f : round;
    return (reach <= 1.0f) & (round >= hole);
}

// It is lit from the upper left.
HL_FN float lab_shape_light(int32_t shape, float a, float b) {
    float right = a + 0.3f, up = b - 0.3f;
    return 1.0f - 0.2f * right * right - (shape == LAB_BAR ? 0.06f : 0.16f) * up * up;
}

// Digits of 3 x 5 dots: an octal digit is a row, from the top.
HL_FN bool lab_digit_dot(int32_t digit, int32_t column, int32_t row) {
    static const uint16_t digits[10] = {075557, 026227, 071747, 071717, 055711,
                                        074717, 074757, 071111, 075757, 075717};
    return digits[digit] >> (14 - 3 * row - column) & 1;
}

#endif
