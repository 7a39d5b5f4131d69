// Which tensors and operations cuDNN accepts, and which graphs of them it has engines for.
#include <algorithm>

#include "tests/emulator/fault.h"
#include "tests/emulator/libraries/cudnn.h"

namespace emulator::cudnn {

using Sizes = std::vector<int64_t>;

namespace {

struct Names {
    cudnnBackendAttributeName_t alpha, beta, convolution, x, w, y;
};

} // namespace

#define NAMES(kind, x, w, y)                                                                       \
    Names {                                                                                        \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##kind##_ALPHA,                                           \
            CUDNN_ATTR_OPERATION_CONVOLUTION_##kind##_BETA,                                        \
            CUDNN_ATTR_OPERATION_CONVOLUTION_##kind##_CONV_DESC,                                   \
            CUDNN_ATTR_OPERATION_CONVOLUTION_##kind##_##x,                                         \
            CUDNN_ATTR_OPERATION_CONVOLUTION_##kind##_##w,                                         \
            CUDNN_ATTR_OPERATION_CONVOLUTION_##kind##_##y                                          \
    }

static Names names_of(cudnnBackendDescriptorType_t operation) {
    if (operation == CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR)
        return NAMES(FORWARD, X, W, Y);
    if (operation == CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR)
        return NAMES(BWD_DATA, DX, W, DY);
    return NAMES(BWD_FILTER, X, DW, DY);
}

static Tensor tensor_of(const Descriptor &d) {
    return {d.one<int64_t>(CUDNN_ATTR_TENSOR_UNIQUE_ID),
            d.one<int64_t>(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT),
            d.one<cudnnDataType_t>(CUDNN_ATTR_TENSOR_DATA_TYPE),
            d.one<uint8_t>(CUDNN_ATTR_TENSOR_IS_VIRTUAL) != 0,
            d.list<int64_t>(CUDNN_ATTR_TENSOR_DIMENSIONS),
            d.list<int64_t>(CUDNN_ATTR_TENSOR_STRIDES)};
}

static int64_t least(const Sizes &sizes) { return *std::min_element(sizes.begin(), sizes.end()); }

cudnnStatus_t check_tensor(Descriptor &tensor) {
    Tensor t = tensor_of(tensor);
    if (t.sizes.size() != t.strides.size()) return bad_parameter("a stride for each dimension");
    if (least(t.sizes) < 1 || least(t.strides) < 1)
        return bad_parameter("dimensions and strides must be positive");
    if (t.sizes.size() != 4 || (t.type != CUDNN_DATA_FLOAT && t.type != CUDNN_DATA_BFLOAT16))
        fault("cuDNN: only tensors of four dimensions, in float or bfloat16, are emulated");
    if (t.alignment < 1 || t.alignment % (t.type == CUDNN_DATA_FLOAT ? 4 : 2) != 0)
        return bad_parameter("the alignment is not a multiple of an element's size");
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t check_convolution(Descriptor &convolution) {
    const auto dimensions = convolution.one<int64_t>(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS);
    for (auto [name, minimum] : {std::pair{CUDNN_ATTR_CONVOLUTION_DILATIONS, 1},
                                 {CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, 1},
                                 {CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, 0},
                                 {CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, 0}}) {
        Sizes values = convolution.list<int64_t>(name);
        if ((int64_t)values.size() != dimensions || least(values) < minimum)
            return bad_parameter("bad dilations, strides or paddings");
    }
    if (convolution.list<int64_t>(CUDNN_ATTR_CONVOLUTION_DILATIONS) != Sizes{1, 1} ||
        convolution.one<int>(CUDNN_ATTR_CONVOLUTION_CONV_MODE) != CUDNN_CROSS_CORRELATION ||
        convolution.one<int>(CUDNN_ATTR_CONVOLUTION_COMP_TYPE) != CUDNN_DATA_FLOAT)
        fault("cuDNN: only undilated cross-correlation in two dimensions and float is emulated");
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t check_convolution_operation(Descriptor &operation) {
    const Names names = names_of(operation.type);
    const Descriptor &convolution = operation.link(names.convolution);
    Problem p = {operation.type,
                 tensor_of(operation.link(names.x)),
                 tensor_of(operation.link(names.w)),
                 tensor_of(operation.link(names.y)),
                 convolution.list<int64_t>(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES),
                 convolution.list<int64_t>(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS),
                 {},
                 {},
                 false};
    const Sizes after = convolution.list<int64_t>(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS);
    Sizes expected = {p.x.sizes[0], p.w.sizes[0]};
    for (int i = 0; i < 2; i++) {
        int64_t room = p.x.sizes[2 + i] + p.padding[i] + after[i] - p.w.sizes[2 + i];
        expected.push_back(room < 0 ? 0 : 1 + room / p.stride[i]);
    }
    if (p.y.sizes != expected || p.x.sizes[1] % p.w.sizes[1] != 0)
        return bad_parameter("the tensors' shapes do not fit the convolution");
    if (p.x.sizes[1] != p.w.sizes[1] || operation.one<float>(names.alpha) != 1 ||
        operation.one<float>(names.beta) != 0)
        fault("cuDNN: groups and scaling are not emulated");
    operation.problem = p;
    return CUDNN_STATUS_SUCCESS;
}

static cudnnPointwiseMode_t mode_of(const Descriptor &operation) {
    return operation.link(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR)
        .one<cudnnPointwiseMode_t>(CUDNN_ATTR_POINTWISE_MODE);
}

cudnnStatus_t check_pointwise_operation(Descriptor &operation) {
    const bool adds = mode_of(operation) == CUDNN_POINTWISE_ADD;
    if (!adds && mode_of(operation) != CUDNN_POINTWISE_RELU_FWD)
        fault("cuDNN: this pointwise mode is not emulated");
    if (adds != (operation.links.count(CUDNN_ATTR_OPERATION_POINTWISE_BDESC) == 1))
        return bad_parameter("the mode takes another number of inputs");
    const Sizes y = tensor_of(operation.link(CUDNN_ATTR_OPERATION_POINTWISE_YDESC)).sizes;
    const Sizes b =
        adds ? tensor_of(operation.link(CUDNN_ATTR_OPERATION_POINTWISE_BDESC)).sizes : y;
    bool fits = tensor_of(operation.link(CUDNN_ATTR_OPERATION_POINTWISE_XDESC)).sizes == y;
    for (int i = 0; i < 4; i++) fits &= b[i] == y[i] || b[i] == 1;
    return fits ? CUDNN_STATUS_SUCCESS : bad_parameter("the shapes do not broadcast");
}

// What the engines for tensor cores take: packed NHWC in bf16, in groups of 16 bytes.
static bool suits_engines(const Tensor &t) {
    const Sizes &n = t.sizes;
    return t.type == CUDNN_DATA_BFLOAT16 && !t.is_virtual && t.alignment % 16 == 0 &&
           n[1] % 8 == 0 && t.strides == Sizes{n[1] * n[2] * n[3], 1, n[1] * n[3], n[1]};
}

// A convolution, then a skip, a bias and a ReLU, joined by virtual tensors in float.
static bool append_step(Problem &p, const Descriptor &operation) {
    if (p.operation != CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR ||
        operation.type != CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR || p.relu ||
        tensor_of(operation.link(CUDNN_ATTR_OPERATION_POINTWISE_XDESC)).id != p.y.id ||
        !p.y.is_virtual || p.y.type != CUDNN_DATA_FLOAT)
        return false;
    p.y = tensor_of(operation.link(CUDNN_ATTR_OPERATION_POINTWISE_YDESC));
    if (mode_of(operation) == CUDNN_POINTWISE_RELU_FWD) return p.relu = true;
    Tensor addend = tensor_of(operation.link(CUDNN_ATTR_OPERATION_POINTWISE_BDESC));
    bool is_bias = addend.sizes == Sizes{1, p.y.sizes[1], 1, 1};
    if (addend.sizes == p.y.sizes && !p.skip && !p.bias) p.skip = addend;
    else if (is_bias && !p.bias) p.bias = addend;
    else return false;
    return suits_engines(addend);
}

cudnnStatus_t match_graph(Descriptor &graph) {
    auto handle = handles.find(graph.one<cudnnHandle_t>(CUDNN_ATTR_OPERATIONGRAPH_HANDLE));
    if (!handle) return bad_parameter("the graph's handle is not live");
    const std::vector<Descriptor> &operations = graph.links[CUDNN_ATTR_OPERATIONGRAPH_OPS];
    std::map<int64_t, Descriptor> tensors;
    for (const Descriptor &operation : operations)
        for (const auto &[name, linked] : operation.links) {
            if (linked[0].type != CUDNN_BACKEND_TENSOR_DESCRIPTOR) continue;
            if (tensors.emplace(tensor_of(linked[0]).id, linked[0]).first->second.values !=
                linked[0].values)
                return bad_parameter("two tensors have the same id");
        }

    std::optional<Problem> p = operations[0].problem;
    for (size_t i = 1; p && i < operations.size(); i++)
        if (handle->state == CudnnState::unfused || !append_step(*p, operations[i])) p.reset();
    if (p && suits_engines(p->x) && suits_engines(p->w) && suits_engines(p->y) &&
        settings().architecture.capability >= 80 &&
        (handle->state != CudnnState::declines || p->stride[0] == 1))
        graph.problem = p;
    return CUDNN_STATUS_SUCCESS;
}

} // namespace emulator::cudnn
