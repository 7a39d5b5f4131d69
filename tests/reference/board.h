// The built-in games again, on plain arrays, and plain searches of one game at a time.
#ifndef TESTS_REFERENCE_BOARD_H
#define TESTS_REFERENCE_BOARD_H

#include "kernels/search/tree.h"

enum { PLAIN_CELLS = 64, PLAIN_MOVES = 65 };

typedef struct {
    int rows, columns, moves;
    int line;                 // that wins; 0 for Othello
    float cells[PLAIN_CELLS]; // 1 for the player to move, and -1 for the other
    int ply;
    bool over;
    float result; // for the player who moved last
} PlainBoard;

// Ends with NULL.
extern const char *const plain_games[];

PlainBoard plain_start(const char *id);
bool plain_is_legal(const PlainBoard *board, int move);
PlainBoard plain_play(PlainBoard board, int move);
int plain_random_move(const PlainBoard *board, HlRng *rng);
// The discs of the player to move, less the other's; 0 in the other games.
float plain_score(const PlainBoard *board);

// A fixed evaluator: a logit for each move and then the value before its tanh, from a hash.
void plain_evaluate(const float *cells, int cell_count, int moves, float *outputs);

// Its arrays have every move, legal or not.
typedef struct PlainNode {
    PlainBoard board;
    float logits[PLAIN_MOVES], value;
    double priors[PLAIN_MOVES], totals[PLAIN_MOVES];
    int visits[PLAIN_MOVES];
    struct PlainNode *children[PLAIN_MOVES];
    int64_t birth;
} PlainNode;

// It starts as zeros but for the settings.
typedef struct {
    SearchSettings settings;
    PlainNode *root;
    int64_t births, dropped;
    double policy[PLAIN_MOVES]; // of Gumbel search, as is the move
    int move;
} PlainSearch;

// `noise` has each move's Gumbel variate, or its share of a Dirichlet draw.
void plain_search(PlainSearch *search, const PlainBoard *board, const float *noise);
// Keeps what the settings let it keep under this move; with -1, nothing.
void plain_advance(PlainSearch *search, int move);

#endif
