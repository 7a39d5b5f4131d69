// What a frame brings besides movement: fruit, keys, doors, the goal and their rewards.
#ifndef SIM_ENVS_LAB_RULES_H
#define SIM_ENVS_LAB_RULES_H

#include "sim/envs/lab/motion.h"

enum { LAB_GOAL_REWARD = 50, LAB_GOAL_FRAMES = LAB_SECOND / 5 };

HL_FN void lab_stock_arena(Lab *s, HlRng *rng) {
    s->present = (1u << LAB_FRUIT) - 1;
    lab_spawn(s, 192.0f, -128.0f, rng);
}

HL_FN int32_t lab_collect(int32_t level, Lab *s) {
    int32_t reward = 0;
    for (int32_t i = 0; i < lab_items(level); i++) {
        LabItem item = lab_item(level, s, i);
        float dx = s->x - item.x, dy = s->y - item.y;
        if (!((s->present >> i & 1) & (dx >= -50.0f) & (dx <= 44.0f) & (fabsf(dy) <= 36.0f)))
            continue;
        s->present &= ~(1u << i);
        reward += item.kind == LAB_GOAL ? LAB_GOAL_REWARD : item.kind == LAB_LEMON ? -1 : 1;
        if (item.kind == LAB_GOAL) s->last_frame = s->frame + LAB_GOAL_FRAMES;
        if (item.kind < LAB_COLOURS) s->held = (uint8_t)item.kind;
    }
    return reward;
}

HL_FN int32_t lab_work_doors(Lab *s) {
    const float reach = 0.5f * (float)LAB_CELL + (float)LAB_RADIUS;
    int32_t reward = 0;
    for (int32_t link = 0; link < LAB_LINKS; link++) {
        if (s->slid[link]) {
            s->slid[link] += lab_door_stands(s, link);
        } else if (s->links[link] == s->held) {
            LabCell cell = lab_link_cell(link);
            if (fabsf(s->x - lab_middle(cell.column)) > reach ||
                fabsf(s->y - lab_middle(cell.row)) > reach)
                continue;
            s->slid[link] = 1;
            s->held = LAB_NOTHING;
            reward++;
        }
    }
    return reward;
}

HL_FN int32_t lab_play_frame(int32_t level, Lab *s, int32_t action, HlRng *rng) {
    s->frame++;
    lab_move(level, s, action);
    int32_t reward = lab_collect(level, s);
    if (level == LAB_PUZZLE) return reward + lab_work_doors(s);
    if (!(s->present & ((1u << LAB_APPLES) - 1))) lab_stock_arena(s, rng);
    return reward;
}

#endif
