// PPO's settings, under the names that Stable-Baselines3 and RL Zoo give them.
#ifndef TRAIN_PPO_OPTIONS_H
#define TRAIN_PPO_OPTIONS_H

#include "kernels/nn/actor_critic.h"
#include "train/trainer.h"

typedef struct {
    int32_t activation_fn, optimizer_class;
    bool ortho_init, share_features_extractor;
    float log_std_init;
    int32_t depths[TOWERS], widths[TOWERS][MLP_MAX_HIDDEN]; // net_arch
    TrunkKind trunk;
    int32_t features;
} PolicyOptions;

typedef struct {
    bool norm_obs, norm_reward;
    float clip_obs, clip_reward;
    double gamma, epsilon;
} NormalizeOptions;

typedef enum { POLICY_MLP, POLICY_CNN } PolicyKind;

typedef struct {
    int64_t n_timesteps;
    int32_t policy, n_envs, n_steps, n_minibatches, n_epochs, sde_sample_freq, stats_window_size;
    int64_t batch_size; // no more than a rollout, once resolved
    HlSchedule learning_rate, clip_range, clip_range_vf;
    double gamma;
    float gae_lambda, ent_coef, vf_coef, max_grad_norm, target_kl;
    bool normalize_advantage, use_sde, resident;
    PolicyOptions policy_kwargs;
    NormalizeOptions normalize;
} PpoOptions;

extern const HlOption ppo_options[], ppo_policy_options[], ppo_normalize_options[];

void ppo_make_way(json_t *config, const char *key);
bool ppo_resolve(Trainer *trainer, PpoOptions *options, json_t *given, Error *error);
// The part of that which a policy depends on: policy_kwargs and normalize, resolved in place.
bool ppo_resolve_network(PpoOptions *options, json_t *config, Error *error);
bool policy_options_resolve(PolicyOptions *options, PolicyKind kind, json_t *config, Error *error);
bool ppo_check_shares(const PpoOptions *options, int32_t ranks, Error *error);
bool ppo_check_schedules(const PpoOptions *options, Error *error);

#endif
