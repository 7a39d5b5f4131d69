// What the camera sees of the objects: their pieces, projected and sorted from far to near.
#ifndef SIM_ENVS_LAB_SCENE_H
#define SIM_ENVS_LAB_SCENE_H

#include "sim/envs/lab/art.h"

enum {
    LAB_PIECES = LAB_OBJECTS * LAB_OBJECT_PIECES + LAB_LINKS * LAB_POSTS,
    LAB_SPIN_FRAMES = 128
};
#define LAB_NEAREST 4.0f

// It looks level, and 45 degrees to either side. Pixels are square.
typedef struct {
    float x, y, fx, fy;            // its place and direction
    float half_width, half_height; // of the image; half_width is also the focal length
} LabCamera;

// A piece on the screen, in pixels.
typedef struct {
    int32_t shape;
    uint32_t colour;
    float x, y, half_width, half_height;
} LabSprite;

typedef struct {
    LabSprite sprites[LAB_PIECES];
    float depths[LAB_PIECES]; // 0 for those out of sight
    uint8_t order[LAB_PIECES];
    int32_t count; // in sight
} LabScene;

HL_FN LabCamera lab_camera(const Lab *s, int32_t width, int32_t height) {
    LabCamera camera = {s->x, s->y, 0.0f, 0.0f, 0.5f * (float)width, 0.5f * (float)height};
    lab_facing(s, &camera.fx, &camera.fy);
    return camera;
}

// Returns the depth, or 0 if it is out of sight.
HL_FN float lab_project(LabCamera camera, float x, float y, LabPiece piece, LabSprite *sprite) {
    float dx = x - camera.x, dy = y - camera.y;
    float depth = dx * camera.fx + dy * camera.fy;
    float right = dx * camera.fy - dy * camera.fx + piece.side;
    if (depth < LAB_NEAREST || fabsf(right) - piece.half_width > depth) return 0.0f;
    float scale = camera.half_width / depth;
    sprite->shape = piece.shape;
    sprite->colour = piece.colour;
    sprite->x = camera.half_width + right * scale;
    sprite->y = camera.half_height - (piece.z - (float)LAB_EYES) * scale;
    sprite->half_width = piece.half_width * scale;
    sprite->half_height = piece.half_height * scale;
    return depth;
}

// A door sinks into the floor.
HL_FN float lab_project_post(const Lab *s, LabCamera camera, int32_t post, LabSprite *sprite) {
    int32_t link = post / LAB_POSTS;
    if (!lab_door_stands(s, link)) return 0.0f;
    int32_t left = LAB_SLIDE_FRAMES - (s->slid[link] ? s->slid[link] - 1 : 0);
    float half = (float)(left * LAB_DOOR_HEIGHT) / (float)(2 * LAB_SLIDE_FRAMES);
    float offset = 25.0f * (float)(post % LAB_POSTS) - 37.5f;
    LabCell cell = lab_link_cell(link);
    bool east = lab_leads_east(link);
    return lab_project(
        camera, lab_middle(cell.column) + (east ? 0.0f : offset),
        lab_middle(cell.row) + (east ? offset : 0.0f),
        lab_piece(LAB_BAR, lab_key_colour(s->links[link]), 0, half, LAB_POST_RADIUS, half), sprite);
}

HL_FN void lab_compose(int32_t level, const Lab *s, LabCamera camera, LabScene *scene,
                       HlTeam team) {
    float sine, cosine;
    hl_sincos((float)(s->frame % LAB_SPIN_FRAMES) * (2.0f * HL_PI / (float)LAB_SPIN_FRAMES), &sine,
              &cosine);
    float turn = cosine * camera.fy - sine * camera.fx, bob = 4.0f + 4.0f * sine;
    HL_EACH (team, i, LAB_PIECES) {
        int32_t index = level == LAB_ARENA ? i / LAB_FRUIT_PIECES : i / LAB_OBJECT_PIECES;
        int32_t part = level == LAB_ARENA ? i % LAB_FRUIT_PIECES : i % LAB_OBJECT_PIECES;
        float depth = 0.0f;
        if (s->present >> index & 1) {
            LabItem item = lab_item(level, s, index);
            LabPiece piece = lab_item_piece(item.kind, part, turn);
            piece.z += bob;
            depth = lab_project(camera, item.x, item.y, piece, &scene->sprites[i]);
        } else if (level == LAB_PUZZLE && index >= LAB_OBJECTS) {
            depth = lab_project_post(s, camera, i - LAB_OBJECTS * LAB_OBJECT_PIECES,
                                     &scene->sprites[i]);
        }
        scene->depths[i] = depth;
    }
    hl_sync(team);
    // Each piece finds its place in the order by counting those behind it. Piece 0 counts them all.
    HL_EACH (team, i, LAB_PIECES) {
        float depth = scene->depths[i];
        if (depth == 0.0f && i > 0) continue;
        int32_t behind = 0, seen = 0;
        for (int32_t j = 0; j < LAB_PIECES; j++) {
            behind += (scene->depths[j] > depth) | ((scene->depths[j] == depth) & (j < i));
            seen += scene->depths[j] > 0.0f;
        }
        if (depth > 0.0f) scene->order[behind] = (uint8_t)i;
        if (i == 0) scene->count = seen;
    }
}

#endif
