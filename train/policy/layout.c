// From a design to the place of each layer's parameters. Saved runs depend on the order.
#include "kernels/optim/adam.h"
#include "train/policy/policy.h"

static bool lay_out_front(ActorCritic *network, const EnvConfig *env_config,
                          const PolicyDesign *design, Error *error) {
    const int32_t *shape = env_config->spec.observation_shape;
    network->encoder.activation = ACTIVATION_RELU;
    network->encoder.activates_last = true;
    for (int i = 0; i < design->encoder_depth; i++)
        mlp_append(&network->encoder, i ? design->features : env_config->obs.inputs,
                   design->features, &network->size);
    if (design->trunk == TRUNK_NONE) return true;
    if (!shape[1] || !env_config->obs.bytes)
        return FAIL_INPUT(error,
                          "convolutions need pictures of bytes, and %s observes %s; use policy=%s",
                          env_config->registration->id, shape[1] ? "floats" : "a vector",
                          design->core_depth ? "MlpLstmPolicy" : "MlpPolicy");
    if (design->normalize.norm_obs)
        return FAIL_INPUT(error, "convolutions take pictures divided by 255, and not standardised; "
                                 "set normalize.norm_obs=false");
    network->trunk_count = design->separate_trunks ? TOWERS : 1;
    for (int i = 0; i < network->trunk_count; i++)
        if (!trunk_lay_out(&network->trunks[i], design->trunk, shape[0], shape[1], MAX(shape[2], 1),
                           design->features, &network->size, error))
            return FAIL_WITHIN(error, "the convolutions on %s", env_config->registration->id);
    return true;
}

static void lay_out_cores(ActorCritic *network, const PolicyDesign *design, int32_t inputs) {
    LstmKind kind = design->core;
    network->core_depth = design->core_depth;
    network->critic = design->critic;
    network->feedbacks = kind.feedbacks ? 1 + network->head.outputs : 0;
    network->state_floats =
        core_count(network) * design->core_depth * 2 * kind.size + network->feedbacks;
    for (int core = 0; core < core_count(network); core++)
        for (int i = 0; i < design->core_depth; i++) {
            kind.feedbacks = i ? 0 : network->feedbacks;
            lstm_lay_out(&network->cores[core][i], kind, i ? kind.size : inputs, &network->size);
        }
    if (design->critic == CRITIC_LINEAR)
        mlp_append(&network->linear_critic, inputs, kind.size, &network->size);
}

bool policy_lay_out(ActorCritic *network, const EnvConfig *env_config, const PolicyDesign *design,
                    Error *error) {
    Head *head = &network->head;
    head->space = env_config->spec.actions;
    bool chooses = head->space.kind == HL_DISCRETE || head->space.kind == HL_MULTI_DISCRETE;
    for (int j = 0; j < head->space.count; j++)
        head->outputs += chooses ? head->space.choices[j] : 1;

    if (!lay_out_front(network, env_config, design, error)) return false;
    int32_t front =
        network->trunk_count || design->encoder_depth ? design->features : env_config->obs.inputs;
    if (design->core_depth) lay_out_cores(network, design, front);
    for (int tower = 0; tower < TOWERS; tower++) {
        Mlp *mlp = &network->towers[tower];
        mlp->activation = design->activation;
        int32_t inputs = design->core_depth ? design->core.size : front;
        for (int i = 0; i < design->depths[tower]; inputs = design->widths[tower][i++])
            mlp_append(mlp, inputs, design->widths[tower][i], &network->size);
        mlp_append(mlp, inputs, tower == POLICY_TOWER ? head->outputs : 1, &network->size);
        if (tower == POLICY_TOWER && design->use_sde) head->sde_inputs = inputs;
    }
    if (head->space.kind == HL_CONTINUOUS)
        network->log_std_count = (int64_t)head->outputs * MAX(head->sde_inputs, 1);
    network->log_std = parameters_reserve(&network->size, network->log_std_count);
    network->size = ROUND_UP(network->size, GRADIENT_CHUNK);
    return true;
}
