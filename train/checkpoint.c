#include "train/checkpoint.h"

#include <stdlib.h>

#include "base/text.h"
#include "train/format.h"
#include "train/identity.h"

// The tensors of a checkpoint on the host. On a CPU they are the buffers themselves.
typedef struct {
    Tensor tensors[MEMORY_MAX_BUFFERS + 1];
    const Buffer *buffers[MEMORY_MAX_BUFFERS];
    int count; // of buffers; one more tensor holds the evaluations
    bool staged;
} Image;

static bool image_open(Image *image, const Trainer *trainer, Evaluations *evaluations,
                       Error *error) {
    image->count = 0;
    image->staged = trainer->queue.device->is_gpu;
    for (int i = 0; i < trainer->memory.count; i++) {
        const Buffer *buffer = &trainer->memory.buffers[i];
        if (!buffer->saved_as) continue;
        Tensor *tensor = &image->tensors[image->count];
        image->buffers[image->count++] = buffer;
        *tensor = (Tensor){"",
                           buffer->saved_type,
                           1,
                           {(int64_t)buffer->bytes / tensor_type_size(buffer->saved_type)},
                           image->staged ? malloc((size_t)buffer->bytes) : buffer->data};
        snprintf(tensor->name, sizeof tensor->name, "%s", buffer->saved_as);
        if (!tensor->data) return FAIL_RUNTIME(error, "out of memory for a checkpoint");
    }
    image->tensors[image->count] = (Tensor){"evaluations", TENSOR_F64, 1, {2}, evaluations};
    return true;
}

static void image_close(Image *image) {
    for (int i = 0; image->staged && i < image->count; i++) free(image->tensors[i].data);
}

bool checkpoint_save(Trainer *trainer, const Evaluations *evaluations, const char *path,
                     Error *error) {
    Image image;
    Evaluations copy = *evaluations;
    bool ok = image_open(&image, trainer, &copy, error);
    for (int i = 0; ok && image.staged && i < image.count; i++)
        ok = queue_download(&trainer->queue, image.tensors[i].data, image.buffers[i]->data,
                            (size_t)image.buffers[i]->bytes, error);
    json_t *metadata = format_metadata(FORMAT_CHECKPOINT, trainer->config);
    format_put_tree(metadata, "config", identity_of(trainer, IDENTITY_CHECKPOINT),
                    JSON_FORMAT | JSON_COMPACT);
    ok = ok && safetensors_write(path, image.tensors, image.count + 1, metadata, error);
    json_decref(metadata);
    image_close(&image);
    return ok;
}

// A key that is newer than the checkpoint is not compared.
static bool check_owner(const Trainer *trainer, const Safetensors *file, const char *path,
                        Error *error) {
    json_t *saved = format_get_tree(file, "config");
    json_t *now = identity_of(trainer, IDENTITY_CHECKPOINT), *before = json_deep_copy(now);
    Error difference;
    bool ok = json_object_update_recursive(before, saved) == 0 ||
              FAIL_INPUT(error, "%s is damaged: it has no config", path);
    if (ok && !identity_compare(before, now, &difference))
        ok = FAIL_INPUT(error,
                        "%s was saved with other settings: %s; put back the run's own checkpoint "
                        "and config.json, or start a new run with --init",
                        path, difference.message);
    json_decref(saved);
    json_decref(now);
    json_decref(before);
    return ok;
}

bool checkpoint_load(Trainer *trainer, Evaluations *evaluations, const char *path, Error *error) {
    Safetensors *file = format_open(FORMAT_CHECKPOINT, path, trainer->config, error);
    if (!file) return false;
    Image image;
    bool ok =
        image_open(&image, trainer, evaluations, error) && check_owner(trainer, file, path, error);
    for (int i = 0; ok && i <= image.count; i++)
        ok = safetensors_read(file, &image.tensors[i], error);
    for (int i = 0; ok && image.staged && i < image.count; i++)
        ok = queue_upload(&trainer->queue, image.buffers[i]->data, image.tensors[i].data,
                          (size_t)image.buffers[i]->bytes, error);
    image_close(&image);
    safetensors_close(file);
    return ok;
}
