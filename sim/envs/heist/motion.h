// One step of the player, rounded at every operation as procgen rounds it.
#ifndef SIM_ENVS_HEIST_MOTION_H
#define SIM_ENVS_HEIST_MOTION_H

#include "sim/envs/heist/state.h"
#include "sim/envs/heist/twister.h"

enum { HEIST_STILL = 4, HEIST_RIGHT = 7, HEIST_DIRECTIONS = 9, HEIST_ACTIONS = 15 };

#define HEIST_DOOR_REACH (HEIST_RADIUS + 0.5f)

// Of a corner of the player, which lies a little inside its box: the bit or the row of its cell.
HL_FN int32_t heist_corner(float centre, float side) {
    return (int32_t)floorf(centre + side * (HEIST_RADIUS * 0.98f)) + HEIST_MARGIN;
}

HL_FN bool heist_in_wall(const Heist *s, float x, float y) {
    uint32_t columns = 1u << heist_corner(x, -1.0f) | 1u << heist_corner(x, 1.0f);
    return (columns & s->floors[heist_corner(y, -1.0f)] & s->floors[heist_corner(y, 1.0f)]) !=
           columns;
}

HL_FN bool heist_within(const HeistItem *item, float x, float y, float across, float up) {
    return fabsf(x - item->x) < across && fabsf(y - item->y) < up;
}

// A bit for each item that is a locked door, and near enough to be met in this step.
HL_FN uint32_t heist_locked_doors(const Heist *s) {
    uint32_t locked = 0;
    for (int32_t i = 0; i < HEIST_ITEMS; i++) {
        const HeistItem *item = &s->items[i];
        if (item->kind == HEIST_DOOR && !(s->keys >> item->colour & 1) &&
            heist_within(item, s->player.x, s->player.y, 1.5f, 1.5f))
            locked |= 1u << i;
    }
    return locked;
}

// A quarter of a step along one axis. True if nothing was in the way.
HL_FN bool heist_advance(const Heist *s, uint32_t locked, bool across, HeistBody *body) {
    float speed = across ? body->vx : body->vy, at = (across ? body->x : body->y) + speed * 0.25f;
    bool blocked = heist_in_wall(s, across ? at : body->x, across ? body->y : at);
    if (blocked)
        at = speed > 0.0f ? floorf(at + HEIST_RADIUS) - HEIST_RADIUS
                          : ceilf(at - HEIST_RADIUS) + HEIST_RADIUS;
    for (; locked; locked &= locked - 1) {
        const HeistItem *door = &s->items[bits_lowest(locked)];
        float reach = HEIST_DOOR_REACH - 0.001f, centre = across ? door->x : door->y;
        if (!heist_within(door, across ? at : body->x, across ? body->y : at, reach, reach))
            continue;
        at = at > centre ? centre + HEIST_DOOR_REACH : centre - HEIST_DOOR_REACH;
        speed = 0.0f;
        blocked = true;
    }
    if (across) body->x = at, body->vx = speed;
    else body->y = at, body->vy = speed;
    return !blocked;
}

HL_FN HeistBody heist_slide(const Heist *s, uint32_t locked, bool x_first, HeistBody body) {
    float first = 0.0f, second = 0.0f; // the shares of each axis's moves that were free
    for (int32_t quarter = 0; quarter < 4; quarter++) {
        bool first_free = heist_advance(s, locked, x_first, &body);
        bool second_free = heist_advance(s, locked, !x_first, &body);
        if (!first_free && !second_free) break;
        if (first_free) first += 0.25f;
        if (second_free) second += 0.25f;
    }
    body.vx *= x_first ? first : second;
    body.vy *= x_first ? second : first;
    return body;
}

HL_FN float heist_accelerate(float speed, int32_t push) {
    return (float)(0.9 * (double)(0.5f * speed + 0.375f * (float)push));
}

HL_FN void heist_move(Heist *s, int32_t direction) {
    int32_t right = direction / 3 - 1, up = direction % 3 - 1;
    HeistBody body = s->player;
    body.vx = heist_accelerate(body.vx, right);
    body.vy = heist_accelerate(body.vy, up);
    uint32_t locked = heist_locked_doors(s);
    bool x_first = up == 0 && (right != 0 || fabsf(body.vx) >= fabsf(body.vy));
    HeistBody moved = heist_slide(s, locked, x_first, body);

    // When the player coasts exactly diagonally, this step's number from the level's generator
    // says which axis moves first. That matters only at the very corner of a wall or a door, so
    // the number is worked out then, and the generator need not be kept.
    if (direction == HEIST_STILL && body.vx != 0.0f && fabsf(body.vx) == fabsf(body.vy)) {
        HeistBody other = heist_slide(s, locked, false, body);
        bool same = other.x == moved.x && other.y == moved.y && other.vx == moved.vx &&
                    other.vy == moved.vy;
        if (!same && twister_output(s->level, s->level_draws + s->steps) & 1) moved = other;
    }
    s->player = moved;
    s->steps = s->steps + 1 < HEIST_STEPS ? s->steps + 1 : 0;
    if (direction != HEIST_STILL) s->facing = direction;
}

// Takes what the player touches, newest first, and returns a bit for each kind taken.
HL_FN uint32_t heist_collect(Heist *s) {
    uint32_t taken = 0;
    for (int32_t i = HEIST_ITEMS - 1; i >= 0; i--) {
        HeistItem *item = &s->items[i];
        int32_t kind = item->kind;
        if (kind == HEIST_GONE ||
            !heist_within(item, s->player.x, s->player.y, HEIST_RADIUS + heist_half_width(kind),
                          HEIST_RADIUS + heist_half_height(kind)) ||
            (kind == HEIST_DOOR && !(s->keys >> item->colour & 1)))
            continue;
        if (kind == HEIST_KEY) s->keys |= 1 << item->colour;
        item->kind = HEIST_GONE;
        taken |= 1u << kind;
    }
    return taken;
}

#endif
