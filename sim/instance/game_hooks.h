// Wraps a game's optional functions, under names that cannot clash with hotloop's own.
#ifndef SIM_INSTANCE_GAME_HOOKS_H
#define SIM_INSTANCE_GAME_HOOKS_H

#if !defined(HL_ACTION_MASK)
#error "a game needs HL_ACTION_MASK, and a function `mask` that gives the legal moves"
#elif defined(HL_TEAM_LANES) || defined(HL_PHASES) || defined(HL_BYTE_OBSERVATION) ||              \
    defined(HL_STATISTICS)
#error "a game cannot have HL_TEAM_LANES, HL_PHASES, HL_BYTE_OBSERVATION or HL_STATISTICS"
#endif

#ifdef HL_SYMMETRIES
enum { hl_own_symmetries = HL_SYMMETRIES };
#else
enum { hl_own_symmetries = 1 };
#endif

HL_FN void hl_own_symmetry(const void *hl_settings, int32_t hl_which, int32_t *hl_cells,
                           int32_t *hl_moves) {
#ifdef HL_SYMMETRIES
    symmetry((const Options *)hl_settings, hl_which, hl_cells, hl_moves);
#endif
    (void)hl_settings, (void)hl_which, (void)hl_cells, (void)hl_moves;
}

HL_FN float hl_own_score(const void *hl_settings, const State *hl_state) {
#ifdef HL_SCORE
    return hl_clamp(score((const Options *)hl_settings, hl_state), -1e5f, 1e5f);
#else
    return (void)hl_settings, (void)hl_state, 0.0f;
#endif
}

#endif
