// A stand-in for cuDNN's graph API, after its manual: handles, engines, plans and their execution.
#include "tests/emulator/libraries/cudnn.h"

#include <set>

#include "tests/emulator/fault.h"
#include "tests/emulator/libraries/loader.h"
#include "tests/emulator/runtime/memory.h"
#include "tests/emulator/runtime/monitor.h"
#include "tests/emulator/runtime/stream.h"

using namespace emulator;
using namespace emulator::cudnn;

// Every graph is offered these, in this order. As the manual warns, the first need not be usable.
enum Engine : int64_t { RACING, UNSUPPORTED, HUNGRY, SOUND, ENGINES };

constexpr int64_t WORKSPACE_BYTES = 1024, HUNGRY_WORKSPACE_BYTES = int64_t{1} << 40;

Handles<cudnnContext> emulator::cudnn::handles;

size_t cudnnGetVersion() { return CUDNN_VERSION; }

const char *cudnnGetErrorString(cudnnStatus_t status) {
    switch (status) {
    case CUDNN_STATUS_SUCCESS: return "CUDNN_STATUS_SUCCESS";
    case CUDNN_STATUS_NOT_INITIALIZED: return "CUDNN_STATUS_NOT_INITIALIZED";
    case CUDNN_STATUS_BAD_PARAM: return "CUDNN_STATUS_BAD_PARAM";
    case CUDNN_STATUS_NOT_SUPPORTED: return "CUDNN_STATUS_NOT_SUPPORTED";
    case CUDNN_STATUS_EXECUTION_FAILED: return "CUDNN_STATUS_EXECUTION_FAILED";
    default: return "CUDNN_UNKNOWN_STATUS";
    }
}

cudnnStatus_t cudnnCreate(cudnnHandle_t *handle) {
    Call call;
    if (!handle) return bad_parameter("no place for the handle");
    if (forbid_during_capture("cudnnCreate")) return CUDNN_STATUS_NOT_INITIALIZED;
    *handle = handles.create();
    **handle = {current_device(), nullptr, read_cudnn_state()};
    return CUDNN_STATUS_SUCCESS;
}

// This waits for the device.
cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
    Call call;
    if (!handles.destroy(handle)) return bad_parameter("the handle is not live");
    if (!forbid_during_capture("cudnnDestroy")) streams_finish();
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t streamId) {
    Call call;
    if (!handles.find(handle)) return bad_parameter("the handle is not live");
    auto stream = stream_find(streamId);
    if (!stream || stream->device != handle->device) return bad_parameter("not this GPU's stream");
    handle->stream = streamId;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t emulator::cudnn::rank_engines(Descriptor &heuristics) {
    const auto &problem = heuristics.link(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH).problem;
    for (int64_t index = 0; problem && index < ENGINES; index++) {
        Descriptor engine = {CUDNN_BACKEND_ENGINE_DESCRIPTOR, true, {}, {}, {}};
        std::vector notes = {CUDNN_NUMERICAL_NOTE_TENSOR_CORE};
        if (index == RACING) notes.push_back(CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC);
        engine.put(CUDNN_ATTR_ENGINE_GLOBAL_INDEX, std::vector{index});
        engine.put(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, notes);
        Descriptor configuration = {CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, true, {}, {}, problem};
        configuration.links[CUDNN_ATTR_ENGINECFG_ENGINE].push_back(engine);
        heuristics.links[CUDNN_ATTR_ENGINEHEUR_RESULTS].push_back(configuration);
    }
    return CUDNN_STATUS_SUCCESS;
}

static int64_t engine_of(const Descriptor &plan) {
    return plan.link(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG)
        .link(CUDNN_ATTR_ENGINECFG_ENGINE)
        .one<int64_t>(CUDNN_ATTR_ENGINE_GLOBAL_INDEX);
}

cudnnStatus_t emulator::cudnn::make_plan(Descriptor &plan) {
    if (!handles.find(plan.one<cudnnHandle_t>(CUDNN_ATTR_EXECUTION_PLAN_HANDLE)))
        return bad_parameter("the plan's handle is not live");
    if (engine_of(plan) == UNSUPPORTED) return CUDNN_STATUS_NOT_SUPPORTED;
    plan.problem = plan.link(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG).problem;
    plan.put(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE,
             std::vector{engine_of(plan) == HUNGRY ? HUNGRY_WORKSPACE_BYTES : WORKSPACE_BYTES});
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t emulator::cudnn::check_pack(Descriptor &pack) {
    const auto ids = pack.list<int64_t>(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS);
    if (pack.list<void *>(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS).size() != ids.size() ||
        std::set(ids.begin(), ids.end()).size() != ids.size())
        return bad_parameter("each id needs one pointer");
    return CUDNN_STATUS_SUCCESS;
}

static std::vector<Tensor> tensors_of(const Problem &p) {
    std::vector tensors = {p.x, p.w, p.y};
    if (p.skip) tensors.push_back(*p.skip);
    if (p.bias) tensors.push_back(*p.bias);
    return tensors;
}

static Convolution describe(const Problem &p, uint16_t *results) {
    const Tensor &result = result_of(p);
    auto area = [](const Tensor &t) { return t.sizes[2] * t.sizes[3]; };
    return {&result == &p.y   ? Convolution::forward
            : &result == &p.x ? Convolution::data_gradient
                              : Convolution::weight_gradient,
            p.x.sizes[0],
            p.x.sizes[1],
            p.y.sizes[1],
            area(p.x),
            area(p.y),
            area(p.w),
            p.stride[0],
            p.skip.has_value(),
            results,
            result.count()};
}

static void run(const Problem &problem, const Arrays &arrays, void *workspace,
                int64_t workspace_bytes, const cudnnContext &context) {
    const Tensor &result = result_of(problem);
    auto *results = (uint16_t *)arrays.at(result.id);
    for (const Tensor &t : tensors_of(problem)) {
        memory_reach("cudnnBackendExecute", "a tensor", arrays.at(t.id), 2 * t.count(), t.alignment,
                     context.device);
        if (t.id != result.id &&
            memory_overlaps(results, 2 * result.count(), arrays.at(t.id), 2 * t.count()))
            fault("cudnnBackendExecute: the result overlaps an operand");
    }
    memory_reach("cudnnBackendExecute", "the workspace", workspace, workspace_bytes, 16,
                 context.device);
    if (monitor) return monitor->convolve(describe(problem, results));
    memset(workspace, 0xff, WORKSPACE_BYTES);
    convolve(problem, arrays);
    if (context.state == CudnnState::wrong) results[result.count() - 1] ^= 0x40;
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t executionPlan,
                                  cudnnBackendDescriptor_t variantPack) {
    Call call;
    auto plan = descriptors.find((Descriptor *)executionPlan);
    auto pack = descriptors.find((Descriptor *)variantPack);
    if (!handles.find(handle)) return bad_parameter("the handle is not live");
    if (!plan || plan->type != CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR || !plan->problem || !pack ||
        pack->type != CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR || !pack->finalized)
        return bad_parameter("no finalised plan and pack");
    if (handle->device != current_device())
        fault("cudnnBackendExecute: the handle is another GPU's");
    if (engine_of(*plan) == RACING) fault("cudnnBackendExecute: the engine is not deterministic");

    Arrays arrays;
    const auto pointers = pack->list<void *>(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS);
    for (int64_t id : pack->list<int64_t>(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS))
        arrays.emplace(id, pointers[arrays.size()]);
    const Problem problem = *plan->problem;
    for (const Tensor &t : tensors_of(problem))
        if (!arrays[t.id]) return bad_parameter("the pack lacks a tensor");
    if (handle->state == CudnnState::fails) return CUDNN_STATUS_EXECUTION_FAILED;
    void *workspace = pack->one<void *>(CUDNN_ATTR_VARIANT_PACK_WORKSPACE);
    const auto bytes = plan->one<int64_t>(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE);
    return stream_submit(
               handle->stream,
               [=, context = *handle] { run(problem, arrays, workspace, bytes, context); })
               ? CUDNN_STATUS_EXECUTION_FAILED
               : CUDNN_STATUS_SUCCESS;
}

#define SYMBOL(name)                                                                               \
    { #name, (void *)name }

Library emulator::cudnn_library() {
    return {"libcudnn_graph.so",
            CUDNN_MAJOR,
            true,
            {SYMBOL(cudnnGetVersion), SYMBOL(cudnnGetErrorString), SYMBOL(cudnnCreate),
             SYMBOL(cudnnDestroy), SYMBOL(cudnnSetStream), SYMBOL(cudnnBackendCreateDescriptor),
             SYMBOL(cudnnBackendDestroyDescriptor), SYMBOL(cudnnBackendSetAttribute),
             SYMBOL(cudnnBackendGetAttribute), SYMBOL(cudnnBackendFinalize),
             SYMBOL(cudnnBackendExecute)}};
}
