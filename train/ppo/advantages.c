#include "train/ppo/advantages.h"

void advantages_plan(Advantages *a, const PpoOptions *options, const MinibatchSampler *sampler,
                     Memory *memory) {
    int64_t envs = options->n_envs / rank_count(sampler->rank), samples = envs * options->n_steps;
    *a = (Advantages){.fit = {.groups = 2, .size = samples, .group_stride = samples, .stride = 1}};
    a->fit.rank = a->minibatches.rank = sampler->rank;
    MEMORY_ADD(memory, a->gae.advantages, 2.0 * (double)samples);
    moments_plan(&a->fit, memory);
    if (options->normalize_advantage) {
        a->minibatches.groups = (int64_t)sampler->epochs * sampler->minibatches;
        a->minibatches.size = sampler->batch_size;
        moments_plan(&a->minibatches, memory);
    }
    if (options->design.normalize.norm_reward) {
        a->discounted = (MomentsArgs){.groups = options->n_steps,
                                      .size = envs,
                                      .group_stride = envs,
                                      .stride = 1,
                                      .rank = sampler->rank};
        moments_plan(&a->discounted, memory);
        buffer_persist(MEMORY_ADD(memory, a->rewards.carried, envs), "normaliser.discounted",
                       TENSOR_F64)
            ->split = true;
        MEMORY_ADD(memory, a->rewards.scales, options->n_steps);
    }
}

void advantages_open(Advantages *a, const PpoOptions *options, const Collector *collector,
                     const MinibatchSampler *sampler) {
    const Rollout *r = &collector->rollout;
    float *advantages = a->gae.advantages, *returns = advantages + sampler->samples;
    a->gae = (GaeArgs){r->samples,
                       r->rewards,
                       r->dones,
                       r->next_values,
                       a->rewards.scales,
                       advantages,
                       returns,
                       r->batch.count,
                       r->steps,
                       (float)options->gamma,
                       options->gae_lambda,
                       options->design.normalize.clip_reward};
    // The normaliser's discounted returns are used up before GAE overwrites their buffer.
    a->rewards = (RewardArgs){r->rewards,
                              r->dones,
                              a->rewards.carried,
                              returns,
                              a->discounted.results,
                              collector->policy->returns,
                              a->rewards.scales,
                              r->batch.count,
                              r->steps,
                              options->design.normalize.gamma,
                              options->design.normalize.epsilon,
                              sampler->rank};
    a->discounted.values = returns;
    a->fit.values = a->minibatches.values = advantages;
    a->minibatches.sampler = *sampler;
}

void advantages_estimate(const Advantages *a, Ranks *ranks, Queue *queue) {
    Grid environments = grid_rows(queue->device, a->gae.envs, 8 * (int64_t)a->gae.steps);
    if (a->discounted.groups) {
        rewards_discount_launch(queue, environments, &a->rewards);
        moments_measure(&a->discounted, queue);
        ranks_gather(ranks, queue, (Gathered[]){moments_rows(&a->discounted)}, 1,
                     "the all-gather of the returns' statistics");
        moments_unite(&a->discounted, queue);
        rewards_merge_launch(queue, grid_items(1, 1), &a->rewards);
    }
    gae_launch(queue, environments, &a->gae);
    moments_measure(&a->fit, queue);
    if (a->minibatches.groups) moments_measure(&a->minibatches, queue);
    ranks_gather(ranks, queue, (Gathered[]){moments_rows(&a->fit), moments_rows(&a->minibatches)},
                 2, "the all-gather of the advantages' statistics");
    moments_unite(&a->fit, queue);
    moments_unite(&a->minibatches, queue);
}
