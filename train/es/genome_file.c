// Genomes as safetensors files, with their genes in upstream's order.
#include <stdlib.h>

#include "base/text.h"
#include "train/es/es.h"
#include "train/run/folder.h"
#include "train/run/format.h"
#include "train/run/identity.h"

static json_t *describe(Format format, const Trainer *trainer) {
    json_t *metadata = format_metadata(format, trainer->config);
    format_put_tree(metadata, "network", json_incref(json_object_get(trainer->config, "brain")),
                    JSON_FORMAT);
    format_put_spaces(metadata, &trainer->env_config);
    json_t *preprocessing =
        json_pack("{s:i}", "divide_by", trainer->env_config.obs.bytes ? 255 : 1);
    const HlSpec *spec = &trainer->env_config.spec;
    json_t *bounds = json_object();
    for (int32_t i = 0; i < HL_MAX_BOUNDS; i++) {
        if (spec->observation_low[i] >= spec->observation_high[i]) continue;
        json_object_set_new(bounds, text_count(i).text,
                            json_pack("[o, o]", text_json_float(spec->observation_low[i]),
                                      text_json_float(spec->observation_high[i])));
    }
    json_object_set_new(preprocessing, "bounds", bounds);
    format_put_tree(metadata, "preprocessing", preprocessing, JSON_FORMAT);
    if (((const Es *)trainer->state)->options.action_gain > 0)
        json_object_set_new(metadata, "scale_actions", json_string("true"));
    return metadata;
}

// Appends the masks to `tensors`, which must have space for them. They tell what each gene is.
static bool write_with_masks(const Trainer *trainer, Format format, Tensor *tensors, int count,
                             const char *path, Error *error) {
    static const char *const names[] = {"v_mask", "w_mask", "t_mask"};
    const Es *es = trainer->state;
    for (int i = 0; i < CTRNN_MATRICES; i++) {
        const Mask *mask = &es->genome_layout.masks[i];
        if (!mask->present) continue;
        tensors[count] = (Tensor){"", TENSOR_U8, 2, {mask->rows, mask->columns}, mask->present};
        snprintf(tensors[count++].name, sizeof tensors->name, "%s", names[i]);
    }
    json_t *metadata = describe(format, trainer);
    bool ok = safetensors_write(path, tensors, count, metadata, error);
    json_decref(metadata);
    return ok;
}

static bool is_finite(const float *genome, int64_t genes) {
    for (int64_t i = 0; i < genes; i++)
        if (!isfinite(genome[i])) return false;
    return true;
}

static bool write_genome(const Trainer *trainer, float *genome, const char *path, Error *error) {
    Tensor tensors[1 + CTRNN_MATRICES] = {{"genome", TENSOR_F32, 1, {trainer->parameters}, genome}};
    if (!is_finite(genome, trainer->parameters))
        return FAIL_DIVERGED(error,
                             "NaN or infinity in the genome; let the optimizer take smaller steps");
    return write_with_masks(trainer, FORMAT_POLICY, tensors, 1, path, error);
}

bool es_save_policy(Trainer *trainer, const char *path, Error *error) {
    const Es *es = trainer->state;
    size_t bytes = sizeof(float) * (size_t)trainer->parameters;
    float *genome = malloc(bytes);
    bool ok = (genome || FAIL_RUNTIME(error, "out of memory")) &&
              queue_download(&trainer->queue, genome, es->policy, bytes, error) &&
              write_genome(trainer, genome, path, error);
    free(genome);
    return ok;
}

// The hall's members on the host, the best first.
typedef struct {
    int64_t count;
    HallEntry *members;
    float *genomes;
    double *fitness;
    int64_t *generations;
} Records;

static bool fetch_records(Records *r, Trainer *trainer, Error *error) {
    const HallOfFame *hall = &((const Es *)trainer->state)->optimizer.hall;
    Queue *queue = &trainer->queue;
    if (!queue_download(queue, &r->count, hall->count, sizeof r->count, error)) return false;
    size_t count = (size_t)r->count, genes = (size_t)trainer->parameters;
    if (count == 0) return true;
    r->members = calloc(count, sizeof *r->members);
    r->genomes = calloc(count * genes, sizeof *r->genomes);
    r->fitness = calloc(count, sizeof *r->fitness);
    r->generations = calloc(count, sizeof *r->generations);
    if (!r->members || !r->genomes || !r->fitness || !r->generations)
        return FAIL_RUNTIME(error, "out of memory");
    bool ok = queue_download(queue, r->members, hall->members, count * sizeof *r->members, error);
    for (size_t i = 0; ok && i < count; i++) {
        r->fitness[i] = r->members[i].fitness;
        r->generations[i] = r->members[i].generation;
        ok = queue_download(queue, r->genomes + i * genes,
                            hall->genomes + r->members[i].row * hall->length, genes * sizeof(float),
                            error);
    }
    return ok;
}

bool es_save_records(Trainer *trainer, const char *folder, bool chooses_best, Error *error) {
    Records r = {0};
    bool ok = fetch_records(&r, trainer, error);
    Tensor tensors[3 + CTRNN_MATRICES] = {
        {"genomes", TENSOR_F32, 2, {r.count, trainer->parameters}, r.genomes},
        {"fitness", TENSOR_F64, 1, {r.count}, r.fitness},
        {"generation", TENSOR_I64, 1, {r.count}, r.generations}};
    if (ok && r.genomes)
        ok = write_with_masks(trainer, FORMAT_HALL, tensors, 3, path_join(folder, FILE_HALL).text,
                              error) &&
             (!chooses_best ||
              write_genome(trainer, r.genomes, path_join(folder, FILE_BEST).text, error));
    free(r.members);
    free(r.genomes);
    free(r.fitness);
    free(r.generations);
    return ok;
}

// Removes from a brain's settings those that change no gene's meaning.
static json_t *keep_shape(json_t *brain) {
    static const char *const free_keys[] = {
        "delta_t",         "parameter_perturbations", "clipping_range_min", "clipping_range_max",
        "normalize_input", "normalize_input_target",  "cppn_hidden_layers", "indirect_encoding"};
    for (int i = 0; i < COUNT_OF(free_keys); i++) json_object_del(brain, free_keys[i]);
    const char *key;
    json_t *inner;
    json_object_foreach (brain, key, inner) keep_shape(inner);
    return brain;
}

// A key that is newer than the file is not compared.
static bool check_brain(const Trainer *trainer, const Safetensors *file, const char *path,
                        Error *error) {
    json_t *saved = keep_shape(format_get_tree(file, "network"));
    json_t *ours = keep_shape(json_deep_copy(json_object_get(trainer->config, "brain")));
    json_t *theirs = json_deep_copy(ours);
    json_object_update_recursive(theirs, saved);
    Error difference;
    bool ok = identity_compare(theirs, ours, &difference) ||
              FAIL_INPUT(error, "%s does not fit this run: brain.%s; set the brain as it was", path,
                         difference.message);
    json_decref(saved);
    json_decref(ours);
    json_decref(theirs);
    return ok;
}

bool genome_scales_actions(const Safetensors *file) {
    return safetensors_metadata(file, "scale_actions") != NULL;
}

// A genome file without a `network` in its metadata accepts any setting.
static bool check_actions(const Es *es, const Safetensors *file, const char *path, Error *error) {
    bool scales = genome_scales_actions(file);
    return !safetensors_metadata(file, "network") || scales == (es->options.action_gain > 0) ||
           FAIL_INPUT(error, "%s was trained with scale_actions=%s; set that", path,
                      scales ? "true" : "false");
}

float *genome_read(const Safetensors *file, int64_t genes, const char *path, Error *error) {
    float *genome = malloc(sizeof(float) * (size_t)genes);
    if ((genome || FAIL_RUNTIME(error, "out of memory")) &&
        safetensors_read(file, &(Tensor){"genome", TENSOR_F32, 1, {genes}, genome}, error) &&
        (is_finite(genome, genes) || FAIL_INPUT(error, "%s: genome holds NaN or infinity", path)))
        return genome;
    free(genome);
    return NULL;
}

// A range with an infinite end, which is written as null, scales nothing.
bool genome_read_bounds(const Safetensors *file, HlSpec *spec) {
    json_t *preprocessing = format_get_tree(file, "preprocessing");
    json_t *bounds = json_object_get(preprocessing, "bounds");
    size_t found = 0;
    for (int32_t i = 0; i < HL_MAX_BOUNDS; i++) {
        json_t *range = json_object_get(bounds, text_count(i).text);
        double low, high;
        found += json_array_size(range) == 2;
        if (json_unpack(range, "[F, F]", &low, &high) == 0)
            hl_bound(spec, i, (float)low, (float)high);
    }
    bool ok = json_is_object(bounds) && found == json_object_size(bounds);
    json_decref(preprocessing);
    return ok;
}

bool es_load_policy(Trainer *trainer, const char *path, Error *error) {
    Es *es = trainer->state;
    Safetensors *file = format_open(FORMAT_POLICY, path, trainer->config, error);
    if (!file) return false;
    size_t bytes = sizeof(float) * (size_t)trainer->parameters;
    float *genome = NULL;
    bool ok = format_check_spaces(file, &trainer->env_config, path, error) &&
              check_brain(trainer, file, path, error) && check_actions(es, file, path, error) &&
              (genome = genome_read(file, trainer->parameters, path, error)) &&
              queue_upload(&trainer->queue, es->policy, genome, bytes, error);
    if (ok && trainer->mode.trains) es_optimizer_start(&es->optimizer, &trainer->queue, true);
    free(genome);
    safetensors_close(file);
    return ok;
}

bool es_config_from_policy(json_t *config, const char *path, Error *error) {
    Safetensors *file = format_open(FORMAT_POLICY, path, config, error);
    if (!file) return false;
    json_t *brain = format_get_tree(file, "network");
    if (brain)
        json_object_set_new(config, "scale_actions", json_boolean(genome_scales_actions(file)));
    safetensors_close(file);
    if (brain) json_object_set_new(config, "brain", brain);
    return true;
}
