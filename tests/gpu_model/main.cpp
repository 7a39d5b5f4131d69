// The GPU model's command line, which docs/contributing/gpu-model.md describes.
#include <algorithm>
#include <cstring>
#include <strings.h>

#include "tests/gpu_model/report.h"

using namespace model;

namespace {

struct Request {
    const char *config = nullptr;
    std::vector<const char *> assignments;
    const Card *card = CARDS;
    enum { table, json, ledger, help, names } output = table;
};

} // namespace

constexpr const char *USAGE =
    R"(usage: gpu-model CONFIG [KEY=VALUE ...] [--card h100|rtx4090] [--json]
       gpu-model --benchmarks

Models one iteration on a GPU, without one. CONFIG is a benchmark's name, or what `hotloop train` takes.
)";

static bool choose_card(const char *name, Request &request, Error *error) {
    request.card = std::find_if(std::begin(CARDS), std::end(CARDS),
                                [=](const Card &card) { return strcasecmp(card.name, name) == 0; });
    return request.card != std::end(CARDS) ||
           FAIL_INPUT(error, "--card is h100 or rtx4090, not '%.100s'", name);
}

static bool parse(char **words, Request &request, Error *error) {
    for (; *words; words++) {
        const std::string word = *words;
        if (word == "--json") request.output = Request::json;
        else if (word == "--ledger") request.output = Request::ledger;
        else if (word == "--help" || word == "-h") return request.output = Request::help, true;
        else if (word == "--benchmarks") return request.output = Request::names, true;
        else if (word == "--card" || word.rfind("--card=", 0) == 0) {
            const char *name = word != "--card" ? strchr(*words, '=') + 1
                               : words[1]       ? *++words
                                                : "";
            if (!choose_card(name, request, error)) return false;
        } else if (word[0] == '-') return FAIL_INPUT(error, "unknown flag '%.100s'", *words);
        else if (word.find('=') != std::string::npos) request.assignments.push_back(*words);
        else if (request.config)
            return FAIL_INPUT(error, "give one CONFIG, and not also '%.100s'", *words);
        else request.config = *words;
    }
    return request.config || !request.assignments.empty() ||
           FAIL_INPUT(error, "say what to model, as in `gpu-model ppo-cartpole`");
}

// The emulator reads these at its first call.
static void describe_device(const Card &card) {
    const std::pair<const char *, std::string> variables[] = {
        {"CAPABILITY", "90"},
        {"CODE", "90"},
        {"DEVICES", "1"},
        {"EAGER", "0"},
        {"EXECUTE", "source"},
        {"MEMORY_MIB", std::to_string(card.memory_mib)},
        {"ORDER", "forward"},
        {"PROCESSORS", std::to_string(PROCESSORS)},
        {"SHARED_KIB", std::to_string(card.shared_kib)}};
    for (const auto &[name, value] : variables)
        setenv((std::string("HOTLOOP_EMULATOR_") + name).c_str(), value.c_str(), true);
    unsetenv("CUDA_VISIBLE_DEVICES");
}

static bool run(const Request &request, Error *error) {
    if (request.output == Request::help) return fputs(USAGE, stdout), true;
    if (request.output == Request::names) return workload_print_benchmarks(), true;
    if (emulator::machine::kernels_of_build().empty())
        return FAIL_INPUT(error, "the model needs a build for sm_90, and cuobjdump and nvdisasm");
    describe_device(*request.card);
    static Recorder recorder(*request.card);
    emulator::monitor = &recorder;
    Work work;
    if (!workload_run(
            request.config, {request.assignments.data(), (int)request.assignments.size()},
            [](Stage stage) { recorder.enter(stage); }, &work, error))
        return false;

    json_t *result = describe(request.config ? request.config : "", *request.card, work, recorder,
                              request.output != Request::ledger);
    if (request.output == Request::table) print_table(result);
    if (request.output == Request::ledger) print_ledger(result);
    if (request.output == Request::json)
        json_dumpf(result, stdout, JSON_REAL_PRECISION(6)), puts("");
    json_decref(result);
    return true;
}

int main(int, char **argv) {
    Request request;
    Error error = {};
    if (parse(argv + 1, request, &error) && run(request, &error)) return 0;
    fprintf(stderr, "gpu-model: %s\n", error.message);
    return error.kind;
}
