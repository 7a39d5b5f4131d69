#include "tests/reference/heist.h"

#include <math.h>
#include <string.h>

void mersenne_seed(Mersenne *m, uint32_t seed) {
    m->words[0] = seed;
    for (uint32_t i = 1; i < 624; i++)
        m->words[i] = 1812433253u * (m->words[i - 1] ^ (m->words[i - 1] >> 30)) + i;
    m->used = 624;
}

uint32_t mersenne_next(Mersenne *m) {
    if (m->used == 624) {
        for (int i = 0; i < 624; i++) {
            uint32_t y = (m->words[i] & 0x80000000u) + (m->words[(i + 1) % 624] & 0x7fffffffu);
            m->words[i] = m->words[(i + 397) % 624] ^ (y / 2) ^ (y % 2 * 0x9908b0dfu);
        }
        m->used = 0;
    }
    uint32_t y = m->words[m->used++];
    y ^= y >> 11;
    y ^= (y << 7) & 0x9d2c5680u;
    y ^= (y << 15) & 0xefc60000u;
    return y ^ (y >> 18);
}

// Never 0 where it is called, which the analyser cannot see.
static int below(Mersenne *m, int limit) {
    return (int)(mersenne_next(m) % (uint32_t)limit); // NOLINT(clang-analyzer-core.DivideZero)
}

// A maze is a grid with a wall around it, whose cell (x, y) has the number ROW (y + 1) + x + 1.
enum { ROW = 25, CELLS = ROW * ROW };
static const int neighbours[4] = {-1, -ROW, ROW, 1};

typedef struct {
    int cells[CELLS], count;
} List;

static int cell_at(int x, int y) { return ROW * (y + 1) + x + 1; }

static int take(List *list, Mersenne *m) {
    int i = below(m, list->count), cell = list->cells[i];
    memmove(&list->cells[i], &list->cells[i + 1], sizeof(int) * (size_t)(--list->count - i));
    return cell;
}

static int count_beside(const char *grid, int cell, char what) {
    int count = 0;
    for (int i = 0; i < 4; i++) count += grid[cell + neighbours[i]] == what;
    return count;
}

// In a grid 0 is a wall, '.' floor, '?' a door without a colour, 'A' to 'C' doors, 'a' to 'c' their
// keys and '*' the gem.
static void carve(char *grid, int side, Mersenne *m) {
    List connectors = {0};
    for (int odd = 1; odd >= 0; odd--)
        for (int x = odd; x < side; x += 2)
            for (int y = !odd; y < side; y += 2)
                connectors.cells[connectors.count++] = cell_at(x, y);
    int part[CELLS];
    for (int cell = 0; cell < CELLS; cell++) part[cell] = cell;
    while (connectors.count > 0) {
        int cell = take(&connectors, m), along = cell % ROW % 2 ? ROW : 1;
        int one = part[cell - along], other = part[cell + along];
        if (one == other) continue;
        grid[cell - along] = grid[cell] = grid[cell + along] = '.';
        for (int i = 0; i < CELLS; i++) part[i] = part[i] == one ? other : part[i];
    }
}

static int add_doors(char *grid, int doors, Mersenne *m) {
    List forks = {0};
    for (int cell = 0; cell < CELLS; cell++)
        if (grid[cell] && count_beside(grid, cell, '.') >= 3) forks.cells[forks.count++] = cell;
    bool all = doors > forks.count;
    if (all) doors = forks.count;
    for (int i = 0; i < doors; i++) grid[all ? forks.cells[i] : take(&forks, m)] = '?';
    return doors;
}

// Returns the start.
static int add_things(char *grid, int doors, Mersenne *m) {
    List open = {0};
    for (int cell = 0; cell < CELLS; cell++)
        if (grid[cell] == '.') open.cells[open.count++] = cell;
    int start;
    do start = open.cells[below(m, open.count)];
    while (count_beside(grid, start, '?'));

    int layer_of[CELLS] = {0}; // 1 for the known cells, and 0 for those not reached
    layer_of[start] = 1;
    for (int k = 0; k <= doors; k++) {
        int door = 0;
        for (int layer = 1, last = 1; layer <= last; layer++)
            for (int cell = 0; cell < CELLS; cell++)
                for (int i = 0; i < 4 && layer_of[cell] == layer; i++) {
                    int next = cell + neighbours[i];
                    if (grid[next] == '?' && !door) door = next;
                    if (grid[next] == '.' && !layer_of[next]) last = layer_of[next] = layer + 1;
                }
        List region = {0};
        for (int cell = 0; cell < CELLS; cell++)
            if (layer_of[cell] > 1) region.cells[region.count++] = cell, layer_of[cell] = 1;
        grid[take(&region, m)] = (char)(k < doors ? 'a' + k : '*');
        if (k < doors) grid[door] = (char)('A' + k), layer_of[door] = 1;
    }
    return start;
}

void burglary_start(Burglary *b, const char *mode, uint32_t level) {
    bool easy = !strcmp(mode, "easy"), hard = !strcmp(mode, "hard");
    *b = (Burglary){.fork = !strcmp(mode, "fork"), .side = easy ? 9 : hard ? 13 : 23};
    Mersenne *m = &b->random;
    mersenne_seed(m, level);
    for (int i = 0; i < 4; i++) mersenne_next(m);
    int difficulty = b->fork ? 6 : below(m, easy ? 3 : hard ? 5 : 10), side = 5 + 2 * difficulty;
    int doors = b->fork ? 3 : easy || hard ? difficulty + below(m, 2) : below(m, 4);

    char grid[CELLS] = {0};
    carve(grid, side, m);
    int start = add_things(grid, add_doors(grid, doors < 3 ? doors : 3, m), m);
    int left = below(m, b->side - side + 1), bottom = below(m, b->side - side + 1);
    for (int x = 0; x < side; x++)
        for (int y = 0; y < side; y++) {
            char c = grid[cell_at(x, y)];
            float corner[2] = {(float)(left + x), (float)(bottom + y)};
            b->floor[left + x][bottom + y] = c != 0;
            if (cell_at(x, y) == start) b->at[0] = corner[0] + 0.5f, b->at[1] = corner[1] + 0.5f;
            if (c == 0 || c == '.') continue;
            Thing *thing = &b->things[b->count++];
            thing->kind = (char)(c == '*' ? 'g' : c < 'a' ? 'd' : 'k');
            thing->colour = c == '*' ? 0 : c - (c < 'a' ? 'A' : 'a');
            for (int axis = 0; axis < 2; axis++) {
                float unit = thing->kind == 'd' ? 0.5f : (float)(mersenne_next(m) / 0x1p32);
                thing->at[axis] = 0.25f * unit + 0.375f + corner[axis];
            }
        }
}

bool burglary_is_floor(const Burglary *b, int x, int y) {
    return x >= 0 && y >= 0 && x < b->side && y < b->side && b->floor[x][y];
}

float burglary_half_size(const Thing *thing, int axis) {
    if (thing->kind == 'd') return 0.5f;
    return 0.375f / (axis == 0 ? 1 : thing->kind == 'k' ? 84.0f / 52 : 70.0f / 48);
}

static bool touches(const Burglary *b, const Thing *thing, float margin) {
    return !thing->gone &&
           fabsf(b->at[0] - thing->at[0]) < 0.375f + burglary_half_size(thing, 0) - margin &&
           fabsf(b->at[1] - thing->at[1]) < 0.375f + burglary_half_size(thing, 1) - margin;
}

static bool is_locked(const Burglary *b, const Thing *thing) {
    return thing->kind == 'd' && !b->held[thing->colour];
}

static bool move_freely(Burglary *b, int axis) {
    float *p = &b->at[axis], inset = 0.98f * 0.375f;
    *p += b->speed[axis] / 4;
    bool clear = true;
    for (int corner = 0; corner < 4; corner++)
        clear &= burglary_is_floor(b, (int)floorf(b->at[0] + (corner & 1 ? inset : -inset)),
                                   (int)floorf(b->at[1] + (corner & 2 ? inset : -inset)));
    if (!clear)
        *p = b->speed[axis] > 0 ? floorf(*p + 0.375f) - 0.375f : ceilf(*p - 0.375f) + 0.375f;
    for (const Thing *thing = b->things; thing < b->things + b->count; thing++) {
        if (!is_locked(b, thing) || !touches(b, thing, 0.001f)) continue;
        *p = thing->at[axis] + copysignf(0.875f, *p - thing->at[axis]);
        b->speed[axis] = 0;
        clear = false;
    }
    return clear;
}

float burglary_step(Burglary *b, int action) {
    int push[2] = {action < 9 ? action / 3 - 1 : 0, action < 9 ? action % 3 - 1 : 0};
    for (int axis = 0; axis < 2; axis++)
        b->speed[axis] = (float)(0.9 * (0.5f * b->speed[axis] + 0.375f * (float)push[axis]));
    int tie = below(&b->random, 1000000) % 2 && !b->ignores_ties;
    float lead = fabsf(b->speed[1]) - fabsf(b->speed[0]);
    int first = push[1] ? 1 : push[0] ? 0 : lead == 0 ? tie : lead > 0, moves[2] = {0};
    for (int i = 0; i < 4; i++) {
        bool one = move_freely(b, first), other = move_freely(b, !first);
        moves[first] += one, moves[!first] += other;
        if (!one && !other) break;
    }
    for (int axis = 0; axis < 2; axis++) b->speed[axis] *= (float)moves[axis] / 4;

    float reward = 0;
    b->ending = false;
    for (int i = b->count - 1; i >= 0; i--) {
        Thing *thing = &b->things[i];
        if (!touches(b, thing, 0) || is_locked(b, thing)) continue;
        thing->gone = true;
        b->held[thing->colour] |= thing->kind == 'k';
        b->done |= b->ending |= thing->kind == 'g';
        reward = b->fork ? 1.0f : b->ending ? 10.0f : 0.0f;
    }
    return reward;
}

int burglary_advice(const Burglary *b) {
    const Thing *goal = NULL;
    bool barred[CELLS] = {0};
    for (const Thing *thing = b->things; thing < b->things + b->count; thing++) {
        barred[cell_at((int)thing->at[0], (int)thing->at[1])] = is_locked(b, thing);
        bool next_key = thing->kind == 'k' && thing->colour == b->held[0] + b->held[1] + b->held[2];
        if (next_key || (thing->kind == 'g' && !goal)) goal = thing;
    }
    if (!goal) return -1;
    // Searches outwards from the goal, and heads for the cell from which it reaches the player's.
    int here = cell_at((int)b->at[0], (int)b->at[1]);
    List queue = {{cell_at((int)goal->at[0], (int)goal->at[1])}, 1};
    for (int i = 0; i < queue.count; i++) {
        int cell = queue.cells[i], x = cell % ROW - 1, y = cell / ROW - 1;
        barred[cell] = true;
        for (int j = 0; j < 4; j++) {
            int next = cell + neighbours[j];
            if (cell == here || next == here) {
                float right = (float)x + 0.5f - b->at[0], up = (float)y + 0.5f - b->at[1];
                return 3 * (1 + (right > 0.13f) - (right < -0.13f)) + 1 + (up > 0.13f) -
                       (up < -0.13f);
            }
            if (!barred[next] && burglary_is_floor(b, next % ROW - 1, next / ROW - 1))
                queue.cells[queue.count++] = next;
        }
    }
    return -1;
}
