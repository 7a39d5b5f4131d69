// What the parts of the stand-in for cuDNN's graph API share.
#ifndef TESTS_EMULATOR_LIBRARIES_CUDNN_H
#define TESTS_EMULATOR_LIBRARIES_CUDNN_H

// The manual lets the handle's attributes stand, though newer headers deprecate them.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include <cstring>
#include <cudnn_graph.h>
#include <optional>
#include <vector>

#include "tests/emulator/runtime/runtime.h"
#include "tests/emulator/settings.h"

struct cudnnContext {
    int device;
    cudaStream_t stream;
    emulator::CudnnState state;
};

namespace emulator::cudnn {

// Dimensions are N, C, H and W, or for a filter K, C, R and S.
struct Tensor {
    int64_t id, alignment;
    cudnnDataType_t type;
    bool is_virtual;
    std::vector<int64_t> sizes, strides;

    int64_t count() const { return sizes[0] * sizes[1] * sizes[2] * sizes[3]; }
};

// A graph that has engines: one convolution, and for a forward one the steps after it.
struct Problem {
    cudnnBackendDescriptorType_t operation;
    Tensor x, w, y;
    std::vector<int64_t> stride, padding;
    std::optional<Tensor> skip, bias;
    bool relu;
};

// Setting an attribute to a descriptor copies that descriptor.
struct Descriptor {
    cudnnBackendDescriptorType_t type;
    bool finalized;
    std::map<cudnnBackendAttributeName_t, std::vector<uint8_t>> values;
    std::map<cudnnBackendAttributeName_t, std::vector<Descriptor>> links;
    std::optional<Problem> problem; // of a graph, and of all that is made from it

    template <typename T> std::vector<T> list(cudnnBackendAttributeName_t name) const {
        auto found = values.find(name);
        if (found == values.end()) return {};
        const T *first = (const T *)found->second.data();
        return {first, (const T *)(found->second.data() + found->second.size())};
    }
    template <typename T> T one(cudnnBackendAttributeName_t name, T unset = {}) const {
        return values.count(name) ? list<T>(name)[0] : unset;
    }
    template <typename T> void put(cudnnBackendAttributeName_t name, const std::vector<T> &list) {
        values[name].assign((const uint8_t *)list.data(),
                            (const uint8_t *)(list.data() + list.size()));
    }
    const Descriptor &link(cudnnBackendAttributeName_t name) const { return links.at(name)[0]; }
};

extern Handles<cudnnContext> handles;
extern Handles<Descriptor> descriptors;

// Says why on stderr.
cudnnStatus_t bad_parameter(const char *reason);

// What each type of descriptor checks and works out when it is finalised.
cudnnStatus_t check_tensor(Descriptor &tensor);
cudnnStatus_t check_convolution(Descriptor &convolution);
cudnnStatus_t check_convolution_operation(Descriptor &operation);
cudnnStatus_t check_pointwise_operation(Descriptor &operation);
cudnnStatus_t match_graph(Descriptor &graph);
cudnnStatus_t rank_engines(Descriptor &heuristics);
cudnnStatus_t make_plan(Descriptor &plan);
cudnnStatus_t check_pack(Descriptor &pack);

// Arrays are found by their tensors' ids.
using Arrays = std::map<int64_t, void *>;
const Tensor &result_of(const Problem &problem);
void convolve(const Problem &problem, const Arrays &arrays);

} // namespace emulator::cudnn

#endif
