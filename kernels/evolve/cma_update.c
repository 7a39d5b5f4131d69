// The CMA-ES update: the mean, both evolution paths, the step size and the covariance.
#include "kernels/evolve/cma.h"

// Sums over the selected members are made in PARTS interleaved parts, on every device.
enum { QUADS = STRIP_WIDTH / 4, PARTS = 16, STRIP_LANES = QUADS * PARTS };

// The largest variance stays within a factor VARIANCE_DRIFT of 1, and the smallest within
// VARIANCE_RANGE of the largest, so that all are normal floats.
#define VARIANCE_DRIFT 0x1p32
#define VARIANCE_RANGE 0x1p80

HL_FN int64_t covariance_cells(const Cma *cma) {
    int64_t strips = strip_count(cma->population.length);
    return cma->diagonal ? strips * STRIP_WIDTH : triangle_cells(strips);
}

HL_FN void cma_begin(const Cma *cma, int64_t gene) {
    if (!cma->seeded) cma->policy[gene] = 0;
    cma->mean[gene] = cma->policy[gene];
    cma->sigma_path[gene] = cma->covariance_path[gene] = 0;
    *cma_variance(cma, gene) = 1;
    if (gene > 0) return;
    cma->step->sigma = cma->first_sigma;
    cma->step->path_variance = 0;
}
ITEM_KERNEL(cma_begin, Cma)

// One part's sums for a strip of genes: `first` of w z, `second` of w y (w z^2 for a diagonal C).
typedef struct {
    double first[STRIP_WIDTH], second[STRIP_WIDTH];
} CmaSums;

// Each z is regenerated from its key, so that a diagonal search stores nothing but its genomes.
HL_FN void add_member(const Cma *cma, int64_t strip, int32_t rank, bool diagonal, CmaSums *sums,
                      HlTeam across) {
    int64_t member = cma->ranked[rank].member;
    double weight = cma_weight(cma->mu, rank) / cma->rates.weight_sum;
    double scale = sqrt(cma->rates.cmu * weight);
    int32_t quads = (int32_t)MIN(QUADS, cma_quads(cma) - strip * QUADS);
    INDEPENDENT
    HL_EACH (across, quad, quads) {
        float normals[4];
        noise_normals(&cma->population, member, (int32_t)strip * QUADS + quad, normals);
        UNROLL
        for (int32_t j = 0; j < 4; j++) {
            int32_t i = 4 * quad + j;
            double z = normals[j];
            double term = diagonal ? z * z : strip_row(cma->offsets, strip, member)[i];
            sums->first[i] = fma(weight, z, sums->first[i]);
            sums->second[i] = fma(weight, term, sums->second[i]);
            if (!diagonal) strip_row(cma->selected, strip, rank)[i] = scale * term;
        }
    }
}

// Moves the mean and the step-size path, for a strip of genes.
HL_FN void cma_recombine(const Cma *cma, int64_t strip, HlTeam team) {
    CmaSums *sums = (CmaSums *)team.scratch;
    HlTeam across = {team.lane % QUADS, QUADS, NULL}, down = {team.lane / QUADS, PARTS, NULL};
    int32_t parts = MIN(PARTS, cma->mu);
    HL_EACH (down, part, parts) {
        HL_EACH (across, quad, QUADS)
            for (int32_t i = 4 * quad; i < 4 * quad + 4; i++)
                sums[part].first[i] = sums[part].second[i] = 0;
        for (int32_t rank = part; rank < cma->mu; rank += PARTS) {
            if (cma->diagonal) add_member(cma, strip, rank, true, &sums[part], across);
            else add_member(cma, strip, rank, false, &sums[part], across);
        }
    }
    hl_sync(team);

    const CmaRates *r = &cma->rates;
    int32_t genes = (int32_t)MIN(STRIP_WIDTH, cma->population.length - strip * STRIP_WIDTH);
    HL_EACH (team, i, genes) {
        int64_t gene = strip * STRIP_WIDTH + i;
        double z = 0, second = 0;
        for (int32_t part = 0; part < parts; part++) {
            z += sums[part].first[i];
            second += sums[part].second[i];
        }
        if (cma->diagonal) cma->selected.cells[gene] = r->cmu * second * *cma_variance(cma, gene);
        cma->shift[gene] = cma->diagonal ? cma_deviation(cma, gene) * z : second;
        cma->mean[gene] += cma->step->sigma * cma->shift[gene];
        cma->policy[gene] = (float)cma->mean[gene];
        sums->first[i] = cma->sigma_path[gene] =
            (1 - r->cs) * cma->sigma_path[gene] + sqrt(r->cs * (2 - r->cs) * r->mu_effective) * z;
    }
    hl_sync(team);
    if (team.lane > 0) return;
    double squares = 0;
    for (int32_t i = 0; i < genes; i++) squares = fma(sums->first[i], sums->first[i], squares);
    cma->path_squares[strip] = squares;
}
TEAM_KERNEL(cma_recombine, Cma, STRIP_LANES)

// Moves the step size and the covariance path, which stalls while the step-size path is long.
HL_FN void cma_adapt(const Cma *cma, int64_t index, HlTeam team) {
    const CmaRates *r = &cma->rates;
    CmaStep step = cma->step[index];
    double squares = 0;
    GPU_UNROLL(8)
    for (int64_t i = 0; i < strip_count(cma->population.length); i++)
        squares += cma->path_squares[i];
    step.path_variance += r->cs * (2 - r->cs) * (1 - step.path_variance);
    step.sigma *= hl_exp((float)((sqrt(squares) / r->expected_norm - 1) * r->cs / r->damping));
    bool stalled = sqrt(squares / step.path_variance) >= r->stall_norm;
    double gain = stalled ? 0 : sqrt(r->cc * (2 - r->cc) * r->mu_effective);
    double decay = 1 - r->c1 - r->cmu + (stalled ? r->c1 * r->cc * (2 - r->cc) : 0);

    HL_EACH (team, gene, cma->population.length) {
        double path = (1 - r->cc) * cma->covariance_path[gene] + gain * cma->shift[gene];
        cma->covariance_path[gene] = path;
        double *variance = cma_variance(cma, gene);
        if (cma->diagonal)
            *variance = decay * *variance + cma->selected.cells[gene] + r->c1 * path * path;
        else *tiled_cell(cma->selected, cma->mu, gene) = sqrt(r->c1) * path;
    }
    hl_sync(team);
    if (team.lane > 0) return;
    cma->step[index] = step;
    *cma->decay = decay;
}
TEAM_KERNEL(cma_adapt, Cma, STRIP_LANES)

// Without selection pressure sigma and C wander without bound, and on a linear slope they explode.
// Moving C's scale into sigma leaves the search as it was; only the bounds change it.
HL_FN void cma_steady(const Cma *cma, int64_t index, HlTeam team) {
    double *maxima = (double *)team.scratch, largest = 0, scale = 1;
    HL_EACH (team, gene, cma->population.length) largest = MAX(largest, *cma_variance(cma, gene));
    maxima[team.lane] = largest;
    hl_sync(team);
    for (int32_t lane = 0; lane < team.lanes; lane++) largest = MAX(largest, maxima[lane]);

    if (largest > VARIANCE_DRIFT || largest < 1 / VARIANCE_DRIFT) {
        scale = 1 / sqrt(largest);
        largest *= scale * scale;
        for (int64_t i = team.lane; i < covariance_cells(cma); i += team.lanes)
            cma->covariance.cells[i] *= scale * scale;
        hl_sync(team);
    }
    HL_EACH (team, gene, cma->population.length) {
        double *variance = cma_variance(cma, gene);
        *variance = MAX(*variance, largest / VARIANCE_RANGE);
        cma->covariance_path[gene] *= scale;
    }
    if (team.lane > 0) return;
    double sigma = MAX(cma->step[index].sigma / scale, CMA_LEAST_SPREAD / sqrt(largest));
    cma->step[index].sigma = MIN(sigma, CMA_MOST_SPREAD / sqrt(largest));
}
TEAM_KERNEL(cma_steady, Cma, STRIP_LANES)

#if !HL_GPU
void cma_reset(const Cma *cma, Queue *queue) {
    queue_zero(queue, cma->covariance.cells, sizeof(double) * (size_t)covariance_cells(cma));
    cma_begin_launch(queue, grid_items(cma->population.length, 2), cma);
}

void cma_update(const Cma *cma, Queue *queue) {
    int32_t genes = cma->population.length;
    Grid strips =
        grid_teams(strip_count(genes), STRIP_LANES, sizeof(CmaSums[PARTS]), 200 * (int64_t)cma->mu);
    cma_recombine_launch(queue, strips, cma);
    cma_adapt_launch(queue, grid_teams(1, STRIP_LANES, 0, 1), cma);
    if (!cma->diagonal) {
        TiledGemm update = {.out = cma->covariance,
                            .a = cma->selected,
                            .b = cma->selected,
                            .from = cma->covariance.cells,
                            .keep = 1,
                            .fade = cma->decay,
                            .end_row = genes,
                            .columns = genes,
                            .end_k = cma->mu + 1};
        tiled_gemm_run(&update, queue);
    }
    cma_steady_launch(queue, grid_teams(1, STRIP_LANES, sizeof(double[STRIP_LANES]), 1), cma);
}
#endif
