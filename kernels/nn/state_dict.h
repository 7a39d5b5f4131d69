// A network's parameters on the host, with the names and layouts of PyTorch's state_dict.
#ifndef KERNELS_NN_STATE_DICT_H
#define KERNELS_NN_STATE_DICT_H

#include "kernels/nn/net.h"

typedef struct {
    const Net *net;
    float *flat, *values; // in the buffer's layout and in PyTorch's, at the same offsets
    Tensor *tensors;      // one for each Param, and then those of the caller
    int count;
} StateDict;

// It can be closed after a failure too.
bool state_dict_open(StateDict *dict, const Net *net, Error *error);
void state_dict_close(StateDict *dict);

// There is room for three times as many tensors as the network has, and four more. Tensors that
// share their data are one tensor under several names, of which a file needs only one.
Tensor *state_dict_add(StateDict *dict, const char *prefix, const Tensor *tensor);

// `parameters` is on the device. It may also be a gradient.
bool state_dict_download(StateDict *dict, const float *parameters, Queue *queue, Error *error);
bool state_dict_upload(StateDict *dict, float *parameters, Queue *queue, Error *error);

// Both refuse NaN and infinity. `hint` ends the message: what to do about diverged weights, and
// about a file of another network.
bool state_dict_write(const StateDict *dict, json_t *metadata, const char *path, const char *hint,
                      Error *error);
bool state_dict_read(StateDict *dict, const Safetensors *file, const char *path, const char *hint,
                     Error *error);

#endif
