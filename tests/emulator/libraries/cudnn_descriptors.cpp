// The life of cuDNN's descriptors: create, set, finalise, get and destroy.
#include "tests/emulator/fault.h"
#include "tests/emulator/libraries/cudnn.h"

using namespace emulator;
using namespace emulator::cudnn;

namespace {

enum class Use { required, optional, read_only };

struct Rule {
    cudnnBackendAttributeName_t name;
    cudnnBackendAttributeType_t type;
    Use use;
    bool many;
    cudnnBackendDescriptorType_t linked; // for a single descriptor
};

struct Kind {
    std::vector<Rule> rules;
    cudnnStatus_t (*finalize)(Descriptor &);
};

} // namespace

#define TYPE_OF(name) CUDNN_BACKEND_##name##_DESCRIPTOR
#define ONE(name, type, use)                                                                       \
    {                                                                                              \
        CUDNN_ATTR_##name, CUDNN_TYPE_##type, Use::use, false, {}                                  \
    }
#define MANY(name, type, use)                                                                      \
    {                                                                                              \
        CUDNN_ATTR_##name, CUDNN_TYPE_##type, Use::use, true, {}                                   \
    }
#define LINK(name, to, use)                                                                        \
    { CUDNN_ATTR_##name, CUDNN_TYPE_BACKEND_DESCRIPTOR, Use::use, false, TYPE_OF(to) }
#define CONVOLUTION(kind, x, w, y)                                                                 \
    {                                                                                              \
        {ONE(OPERATION_CONVOLUTION_##kind##_ALPHA, FLOAT, required),                               \
         ONE(OPERATION_CONVOLUTION_##kind##_BETA, FLOAT, required),                                \
         LINK(OPERATION_CONVOLUTION_##kind##_CONV_DESC, CONVOLUTION, required),                    \
         LINK(OPERATION_CONVOLUTION_##kind##_##x, TENSOR, required),                               \
         LINK(OPERATION_CONVOLUTION_##kind##_##w, TENSOR, required),                               \
         LINK(OPERATION_CONVOLUTION_##kind##_##y, TENSOR, required)},                              \
            check_convolution_operation                                                            \
    }

static const Kind &kind_of(cudnnBackendDescriptorType_t type) {
    static const std::map<cudnnBackendDescriptorType_t, Kind> kinds = {
        {TYPE_OF(TENSOR),
         {{ONE(TENSOR_UNIQUE_ID, INT64, required), ONE(TENSOR_DATA_TYPE, DATA_TYPE, required),
           ONE(TENSOR_BYTE_ALIGNMENT, INT64, required), MANY(TENSOR_DIMENSIONS, INT64, required),
           MANY(TENSOR_STRIDES, INT64, required), ONE(TENSOR_IS_VIRTUAL, BOOLEAN, optional)},
          check_tensor}},
        {TYPE_OF(CONVOLUTION),
         {{ONE(CONVOLUTION_COMP_TYPE, DATA_TYPE, required),
           ONE(CONVOLUTION_CONV_MODE, CONVOLUTION_MODE, required),
           ONE(CONVOLUTION_SPATIAL_DIMS, INT64, required),
           MANY(CONVOLUTION_DILATIONS, INT64, required),
           MANY(CONVOLUTION_FILTER_STRIDES, INT64, required),
           MANY(CONVOLUTION_PRE_PADDINGS, INT64, required),
           MANY(CONVOLUTION_POST_PADDINGS, INT64, required)},
          check_convolution}},
        {TYPE_OF(POINTWISE),
         {{ONE(POINTWISE_MODE, POINTWISE_MODE, required),
           ONE(POINTWISE_MATH_PREC, DATA_TYPE, required)},
          nullptr}},
        {TYPE_OF(OPERATION_CONVOLUTION_FORWARD), CONVOLUTION(FORWARD, X, W, Y)},
        {TYPE_OF(OPERATION_CONVOLUTION_BACKWARD_DATA), CONVOLUTION(BWD_DATA, DX, W, DY)},
        {TYPE_OF(OPERATION_CONVOLUTION_BACKWARD_FILTER), CONVOLUTION(BWD_FILTER, X, DW, DY)},
        {TYPE_OF(OPERATION_POINTWISE),
         {{LINK(OPERATION_POINTWISE_PW_DESCRIPTOR, POINTWISE, required),
           LINK(OPERATION_POINTWISE_XDESC, TENSOR, required),
           LINK(OPERATION_POINTWISE_BDESC, TENSOR, optional),
           LINK(OPERATION_POINTWISE_YDESC, TENSOR, required)},
          check_pointwise_operation}},
        {TYPE_OF(OPERATIONGRAPH),
         {{ONE(OPERATIONGRAPH_HANDLE, HANDLE, required),
           MANY(OPERATIONGRAPH_OPS, BACKEND_DESCRIPTOR, required)},
          match_graph}},
        {TYPE_OF(ENGINEHEUR),
         {{LINK(ENGINEHEUR_OPERATION_GRAPH, OPERATIONGRAPH, required),
           ONE(ENGINEHEUR_MODE, HEUR_MODE, required),
           MANY(ENGINEHEUR_RESULTS, BACKEND_DESCRIPTOR, read_only)},
          rank_engines}},
        // These two come only from the heuristics here.
        {TYPE_OF(ENGINECFG), {{LINK(ENGINECFG_ENGINE, ENGINE, read_only)}, nullptr}},
        {TYPE_OF(ENGINE),
         {{ONE(ENGINE_GLOBAL_INDEX, INT64, read_only),
           MANY(ENGINE_NUMERICAL_NOTE, NUMERICAL_NOTE, read_only)},
          nullptr}},
        {TYPE_OF(EXECUTION_PLAN),
         {{ONE(EXECUTION_PLAN_HANDLE, HANDLE, required),
           LINK(EXECUTION_PLAN_ENGINE_CONFIG, ENGINECFG, required),
           ONE(EXECUTION_PLAN_WORKSPACE_SIZE, INT64, read_only)},
          make_plan}},
        {TYPE_OF(VARIANT_PACK),
         {{MANY(VARIANT_PACK_UNIQUE_IDS, INT64, required),
           MANY(VARIANT_PACK_DATA_POINTERS, VOID_PTR, required),
           ONE(VARIANT_PACK_WORKSPACE, VOID_PTR, required)},
          check_pack}}};
    auto found = kinds.find(type);
    if (found == kinds.end()) fault("cuDNN: descriptors of type %d are not emulated", type);
    return found->second;
}

static const Rule *rule_of(const Descriptor &descriptor, cudnnBackendAttributeName_t name) {
    for (const Rule &rule : kind_of(descriptor.type).rules)
        if (rule.name == name) return &rule;
    return nullptr;
}

static size_t element_bytes(cudnnBackendAttributeType_t type) {
    if (type == CUDNN_TYPE_BOOLEAN) return sizeof(bool);
    bool wide =
        type == CUDNN_TYPE_INT64 || type == CUDNN_TYPE_HANDLE || type == CUDNN_TYPE_VOID_PTR;
    return wide ? 8 : 4;
}

Handles<Descriptor> emulator::cudnn::descriptors;

static Descriptor *find(cudnnBackendDescriptor_t handle) {
    return descriptors.find((Descriptor *)handle).get();
}

cudnnStatus_t emulator::cudnn::bad_parameter(const char *reason) {
    refuse(cudaErrorInvalidValue, "cuDNN: %s", reason);
    return CUDNN_STATUS_BAD_PARAM;
}

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t descriptorType,
                                           cudnnBackendDescriptor_t *descriptor) {
    Call call;
    if (!descriptor) return bad_parameter("no place for the descriptor");
    kind_of(descriptorType);
    Descriptor *made = descriptors.create();
    made->type = descriptorType;
    *descriptor = (cudnnBackendDescriptor_t)made;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t descriptor) {
    Call call;
    if (!descriptors.destroy((Descriptor *)descriptor))
        fault("cuDNN: a descriptor is destroyed twice");
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t attributeName,
                                       cudnnBackendAttributeType_t attributeType,
                                       int64_t elementCount, const void *arrayOfElements) {
    Call call;
    Descriptor *own = find(descriptor);
    if (!own || !arrayOfElements) return bad_parameter("no descriptor, or no values");
    if (own->finalized) return bad_parameter("the descriptor is already finalised");
    const Rule *rule = rule_of(*own, attributeName);
    if (!rule || rule->use == Use::read_only)
        return bad_parameter("this attribute cannot be set on this descriptor, or is not emulated");
    if (attributeType != rule->type) return bad_parameter("the attribute is of another type");
    if (elementCount < 1 || (elementCount > 1 && !rule->many))
        return bad_parameter("the attribute has another number of values");
    if (attributeType != CUDNN_TYPE_BACKEND_DESCRIPTOR) {
        const auto *bytes = (const uint8_t *)arrayOfElements;
        own->values[attributeName].assign(bytes,
                                          bytes + elementCount * element_bytes(attributeType));
        return CUDNN_STATUS_SUCCESS;
    }
    std::vector<Descriptor> linked;
    for (int64_t i = 0; i < elementCount; i++) {
        const Descriptor *other = find(((const cudnnBackendDescriptor_t *)arrayOfElements)[i]);
        if (!other || !other->finalized || (!rule->many && other->type != rule->linked))
            return bad_parameter("the value is not a finalised descriptor of the right type");
        linked.push_back(*other);
    }
    own->links[attributeName] = linked;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t descriptor) {
    Call call;
    Descriptor *own = find(descriptor);
    if (!own || own->finalized) return bad_parameter("no descriptor that is still to be finalised");
    if (own->type == TYPE_OF(ENGINE) || own->type == TYPE_OF(ENGINECFG))
        fault("cuDNN: choosing an engine by hand is not emulated");
    const Kind &kind = kind_of(own->type);
    for (const Rule &rule : kind.rules)
        if (rule.use == Use::required && !own->values.count(rule.name) &&
            !own->links.count(rule.name))
            return bad_parameter("a required attribute is not set");
    cudnnStatus_t status = kind.finalize ? kind.finalize(*own) : CUDNN_STATUS_SUCCESS;
    own->finalized = status == CUDNN_STATUS_SUCCESS;
    return status;
}

// Descriptors are read into ones that the caller has created.
cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t attributeName,
                                       cudnnBackendAttributeType_t attributeType,
                                       int64_t requestedElementCount, int64_t *elementCount,
                                       void *arrayOfElements) {
    Call call;
    Descriptor *own = find(descriptor);
    if (!own) return bad_parameter("no descriptor");
    if (!own->finalized) return CUDNN_STATUS_NOT_INITIALIZED;
    const Rule *rule = rule_of(*own, attributeName);
    if (!rule || attributeType != rule->type)
        return bad_parameter("no such attribute of that type");
    const bool linked = attributeType == CUDNN_TYPE_BACKEND_DESCRIPTOR;
    const size_t size = element_bytes(attributeType);
    const auto held = int64_t(linked ? own->links[attributeName].size()
                                     : own->values[attributeName].size() / size);
    const int64_t count = std::min(held, requestedElementCount);
    if (count > 0 && !arrayOfElements) return bad_parameter("no place for the values");
    if (elementCount) *elementCount = requestedElementCount == 0 ? held : count;
    if (!linked && count > 0)
        memcpy(arrayOfElements, own->values[attributeName].data(), count * size);
    for (int64_t i = 0; linked && i < count; i++) {
        Descriptor *place = find(((cudnnBackendDescriptor_t *)arrayOfElements)[i]);
        if (!place || place->type != own->links[attributeName][i].type)
            return bad_parameter("the place for a descriptor is not one of its type");
        *place = own->links[attributeName][i];
    }
    return CUDNN_STATUS_SUCCESS;
}
