// The RIOT's interval timer, which is worked out from the time when it is read.
#ifndef SIM_ENVS_ATARI_RIOT_H
#define SIM_ENVS_ATARI_RIOT_H

#include "hotloop/core.h"

// Times are processor cycles, and may wrap.
typedef struct {
    uint32_t set;     // when it was written
    uint32_t overdue; // 0, or how long it had run out for when a read first found that it had
    uint8_t start;
    uint8_t shift;         // a tick is 1 << shift cycles
    uint8_t directions[2]; // SWACNT and SWBCNT
} Riot;

HL_FN void riot_set_timer(Riot *riot, uint32_t address, uint32_t value, int32_t cycle) {
    riot->set = (uint32_t)cycle;
    riot->overdue = 0;
    riot->start = (uint8_t)value;
    riot->shift = (uint8_t)(0xa630 >> 4 * (address & 3) & 15);
}

// Cycles after a read at `cycle` for which the timer is still above `value`; negative if it is not.
HL_FN int32_t riot_time_above(const Riot *riot, int32_t value, int32_t cycle) {
    return (int32_t)(((uint32_t)(riot->start - value - 1) << riot->shift) + riot->set -
                     (uint32_t)cycle);
}

// Once it has run out the timer counts every cycle, until a read puts it back to its interval.
HL_FN uint32_t riot_read_timer(Riot *riot, int32_t cycle) {
    uint32_t elapsed = (uint32_t)cycle - 1 - riot->set;
    uint32_t ticks = elapsed >> riot->shift;
    int32_t left = riot_time_above(riot, -1, cycle);
    if (left >= 0) return (riot->start - ticks - 1) & 0xff;
    if (left < -1 && !riot->overdue) riot->overdue = 0u - (uint32_t)left;
    return (riot->overdue ? riot->start - ticks - riot->overdue : (uint32_t)left) & 0xff;
}

HL_FN uint32_t riot_read_flag(const Riot *riot, int32_t cycle) {
    return riot_time_above(riot, -1, cycle) >= 0 || riot->overdue ? 0 : 0x80;
}

#endif
