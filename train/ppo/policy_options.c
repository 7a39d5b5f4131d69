// policy_kwargs: the shape of the network.
#include <string.h>

#include "base/config.h"
#include "train/ppo/options.h"

const HlOption ppo_policy_options[] = {
    OPTION_TREE("net_arch", "[64, 64]",
                "Up to 16 hidden widths for both towers, or {pi: [...], vf: [...]}; after "
                "convolutions there are none by default"),
    HL_CHOICE(PolicyOptions, activation_fn, "Tanh", "Tanh|ReLU|LeakyReLU|ELU",
              "The activation; nn.ReLU is understood too"),
    HL_OPTION(PolicyOptions, BOOL, ortho_init, "true", 0, 0, "Starts from orthogonal weights"),
    HL_OPTION(PolicyOptions, FLOAT, log_std_init, "0", -3.4e38, 3.4e38,
              "The logarithm of the first standard deviation of continuous actions"),
    HL_CHOICE(PolicyOptions, optimizer_class, "Adam", "Adam", "The optimiser"),
    HL_OPTION(PolicyOptions, BOOL, share_features_extractor, "true", 0, 0,
              "The towers share one set of convolutions"),
    OPTION_TREE("features_extractor_class", "null",
                "NatureCNN, ImpalaCNN or FlattenExtractor; null goes by `policy`"),
    OPTION_TREE("features_extractor_kwargs", "null",
                "{features_dim: N}, which is by default 512, or 256 for ImpalaCNN"),
    OPTION_FIXED("full_std", "true", "gSDE has a deviation for each unit and action"),
    OPTION_FIXED("use_expln", "false", "deviations are always exponentials"),
    OPTION_FIXED("squash_output", "false", "actions are clipped to their bounds"),
    OPTION_FIXED("normalize_images", "true", "bytes are always divided by 255"),
    OPTION_FIXED("optimizer_kwargs", "{eps: 1e-5}", "Adam has Stable-Baselines3's settings"),
    {0}};

static json_t *read_widths(const json_t *list, int32_t *widths, int32_t *depth, Error *error) {
    static const HlOption width = {"net_arch", HL_OPTION_INT, 0, "1", 1, 1 << 24, NULL, ""};
    if ((list && !json_is_array(list)) || json_array_size(list) > MLP_MAX_HIDDEN) {
        error_set(error, ERROR_INPUT,
                  "policy_kwargs.net_arch must be a list of up to %d widths such as [64, 64], or "
                  "{pi: [...], vf: [...]}, not %s",
                  MLP_MAX_HIDDEN, text_value(list).text);
        return NULL;
    }
    json_t *canonical = json_array();
    for (*depth = 0; *depth < (int32_t)json_array_size(list); ++*depth) {
        if (!option_read(&width, &widths[*depth], json_array_get(list, (size_t)*depth),
                         "each width in policy_kwargs.", error)) {
            json_decref(canonical);
            return NULL;
        }
        json_array_append_new(canonical, json_integer(widths[*depth]));
    }
    return canonical;
}

static bool resolve_net_arch(PolicyOptions *options, json_t *kwargs, Error *error) {
    static const HlOption towers[] = {
        OPTION_TREE("pi", "[]", ""), OPTION_TREE("vf", "[]", ""), {0}};
    if (!config_expand(kwargs, "net_arch", error)) return false;
    json_t *given = json_object_get(kwargs, "net_arch");
    // Before version 1.8, Stable-Baselines3 wrapped the mapping in a list.
    if (json_array_size(given) == 1 && json_is_object(json_array_get(given, 0)))
        given = json_array_get(given, 0);
    if (json_is_object(json_array_get(given, json_array_size(given) - 1)))
        return FAIL_INPUT(error, "policy_kwargs.net_arch: layers that the towers share are "
                                 "unsupported; give each its own, as in {pi: [...], vf: [...]}");
    json_t *both = json_is_object(given) ? options_resolve(&(OptionGroup){towers, NULL}, 1, given,
                                                           "policy_kwargs.net_arch.", error)
                                         : json_pack("{s:O, s:O}", "pi", given, "vf", given);
    if (!both) return false;
    json_object_set_new(kwargs, "net_arch", both);
    for (int tower = 0; tower < TOWERS; tower++) {
        json_t *widths = read_widths(json_object_get(both, towers[tower].name),
                                     options->widths[tower], &options->depths[tower], error);
        if (!widths) return false;
        json_object_set_new(both, towers[tower].name, widths);
    }
    return true;
}

// torch.nn.ReLU is ReLU.
static void drop_module(json_t *kwargs, const char *key) {
    const char *name = json_string_value(json_object_get(kwargs, key));
    if (name && strrchr(name, '.'))
        json_object_set_new(kwargs, key, json_string(strrchr(name, '.') + 1));
}

// None asks Stable-Baselines3 for its default.
static void drop_null(json_t *mapping, const char *key) {
    if (json_is_null(json_object_get(mapping, key))) json_object_del(mapping, key);
}

// Both keys are left out where observations are flattened, as in runs that are older than them.
static bool resolve_extractor(PolicyOptions *options, PolicyKind kind, json_t *kwargs,
                              Error *error) {
    static const char *const names[] = {"FlattenExtractor", "NatureCNN", "ImpalaCNN"};
    static const HlOption class = {"features_extractor_class",
                                   HL_OPTION_CHOICE,
                                   0,
                                   "null",
                                   0,
                                   0,
                                   "FlattenExtractor|NatureCNN|ImpalaCNN",
                                   ""};
    static const char key[] = "features_extractor_kwargs";
    int32_t trunk;
    if (!option_read(&class, &trunk, json_object_get(kwargs, class.name), "policy_kwargs.",
                     error) ||
        !config_expand(kwargs, key, error))
        return false;
    options->trunk = trunk >= 0 ? (TrunkKind)trunk : kind == POLICY_CNN ? TRUNK_NATURE : TRUNK_NONE;
    const HlOption rows[] = {{"features_dim", HL_OPTION_INT, 0,
                              options->trunk == TRUNK_IMPALA ? "256" : "512", 1, 1 << 16, NULL, ""},
                             {0}};
    json_t *arguments = options_resolve(
        &(OptionGroup){rows + (options->trunk == TRUNK_NONE), &options->features}, 1,
        json_object_get(kwargs, key), "policy_kwargs.features_extractor_kwargs.", error);
    if (!arguments) return false;
    json_object_set_new(kwargs, key, arguments);
    json_object_set_new(kwargs, class.name, json_string(names[options->trunk]));
    if (options->trunk == TRUNK_NONE) json_object_del(kwargs, key);
    if (options->trunk == TRUNK_NONE && kind == POLICY_MLP) json_object_del(kwargs, class.name);
    return true;
}

bool policy_options_resolve(PolicyOptions *options, PolicyKind kind, json_t *config, Error *error) {
    if (!config_expand(config, "policy_kwargs", error)) return false;
    json_t *given = json_object_get(config, "policy_kwargs");
    drop_module(given, "activation_fn");
    drop_module(given, "optimizer_class");
    drop_module(given, "features_extractor_class");
    drop_null(given, "net_arch");
    drop_null(given, "optimizer_kwargs");
    bool has_widths = json_object_get(given, "net_arch") != NULL;
    json_t *kwargs = options_resolve(&(OptionGroup){ppo_policy_options, options}, 1, given,
                                     "policy_kwargs.", error);
    if (!kwargs || json_object_set_new(config, "policy_kwargs", kwargs) != 0 ||
        !resolve_extractor(options, kind, kwargs, error))
        return false;
    if (options->trunk != TRUNK_NONE && !has_widths)
        json_object_set_new(kwargs, "net_arch", json_array());
    return resolve_net_arch(options, kwargs, error);
}
