#include "tests/peers/record.h"
#include "train/impala/impala.h"

// It saves what the actors played, and not the learner's queue, so that a peer checks that too.
bool record_impala(Trainer *trainer, const char *folder, int64_t iteration, Error *error) {
    const Impala *impala = trainer->state;
    const Rollout *played = &impala->actors.collector.rollout;
    const FrameBuffer *frame_buffer = &played->frame_buffer;
    Tensor frames = {
        "frames",
        TENSOR_U8,
        3,
        {played->steps + frame_buffer->depth - 1, played->batch.count, frame_buffer->stride},
        frame_buffer->frames};
    trainer->algorithm->iterate(trainer);
    return recording_save_rollout(trainer, played, frame_buffer->frames ? &frames : NULL, NULL,
                                  recording_path(folder, "rollout", iteration).text, error) &&
           recording_save_gradient(trainer, &impala->policy, impala->learner.optimizer.gradient,
                                   recording_path(folder, "gradient", iteration).text, error);
}
