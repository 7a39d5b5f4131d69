// A team is a group of lanes that run one function together: a block of threads on a GPU, and
// a single lane, whose loops vectorise, on a CPU.
//
// Every lane runs every statement. Share work out with HL_EACH, write shared results from one
// lane only, and call hl_sync between a write and another lane's read of it.
#ifndef HOTLOOP_TEAM_H
#define HOTLOOP_TEAM_H

#include "core.h"

typedef struct {
    int32_t lane, lanes;
    void *scratch; // shared by the lanes, 16-byte aligned, and undefined at the start
} HlTeam;

// Runs its body once for each i from 0 to count - 1, on some lane.
#if HL_GPU
#define HL_EACH(team, i, count) for (int32_t i = (team).lane; (i) < (count); (i) += (team).lanes)
#else
#define HL_EACH(team, i, count) for (int32_t i = ((void)(team), 0); (i) < (count); (i)++)
#endif

// Waits for all lanes, which must all reach this same call.
HL_FN void hl_sync(HlTeam team) {
#if HL_GPU
    if (team.lanes > 1) __syncthreads();
#else
    (void)team;
#endif
}

// The team of one that an ordinary thread forms by itself.
HL_FN HlTeam hl_alone(void) {
    HlTeam team = {0, 1, 0};
    return team;
}

#endif
