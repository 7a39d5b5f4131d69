#include <stdio.h>

#include "base/text.h"
#include "cli/checks.h"
#include "cli/launcher.h"

enum { TIMEOUT_SECONDS = 120 };

static json_t *describe(const Device *device, bool json) {
    int64_t available = device_free_bytes(device);
    json_t *result = json_pack("{s:s, s:o, s:i, s:I}", "device", device->id, "name",
                               text_json_string(device->name), "processors", device->processors,
                               "free_bytes", (json_int_t)available);
    if (device->is_gpu)
        json_object_update_new(
            result, json_pack("{s:i, s:i, s:i}", "capability", device->capability, "driver_version",
                              device->driver_version, "runtime_version", device->runtime_version));
    if (json) return result;
    printf("%s: %s, %d %s, %s free", device->id, device->name, device->processors,
           device->is_gpu ? "multiprocessors" : "threads", text_bytes((double)available).text);
    if (device->is_gpu)
        printf(", sm_%d, driver for CUDA %d.%d, built with %d.%d", device->capability,
               device->driver_version / 1000, device->driver_version % 1000 / 10,
               device->runtime_version / 1000, device->runtime_version % 1000 / 10);
    printf("\n");
    return result;
}

// Returns how many checks failed.
static int examine(Device *device, Device *reference, bool json, json_t *devices) {
    json_t *result = describe(device, json), *checks = json_array();
    int failures = 0;
    const SelfCheck *check;
    for (int i = 0; (check = self_check_at(i)); i++) {
        Error note = {0};
        CheckResult verdict = check->run(device, reference, &note);
        failures += verdict == CHECK_FAILED;
        json_array_append_new(checks, report_check(check->name, verdict, &note, json));
    }
    json_object_set_new(result, "checks", checks);
    json_array_append_new(devices, result);
    return failures;
}

// Without --device, every GPU is examined and then the CPU.
static bool examine_all(const Arguments *a, Device *reference, json_t *devices, int *failures,
                        Error *error) {
    bool json = flag_text(a, "--json") != NULL;
    Device device = {0};
    for (int index = 0; !flag_text(a, "--device"); index++) {
        char id[24];
        snprintf(id, sizeof id, "cuda:%d", index);
        Error absent;
        if (!device_open(&device, index ? id : "auto", 1, &absent) || !device.is_gpu) {
            if (device.reason[0]) fprintf(json ? stderr : stdout, "cuda: %s\n", device.reason);
            device_close(&device);
            break;
        }
        *failures += examine(&device, reference, json, devices);
        device_close(&device);
    }
    if (!cli_open_device(&device, a, "cpu", error)) return false;
    *failures += examine(&device, reference, json, devices);
    device_close(&device);
    return true;
}

// Takes ownership of `devices` and `collectives`.
static void conclude(const Arguments *a, bool ok, json_t *devices, json_t *collectives) {
    json_t *result = json_pack("{s:s, s:b, s:o, s:o}", "version", HOTLOOP_VERSION, "ok", ok,
                               "devices", devices, "collectives", collectives);
    if (flag_text(a, "--json")) print_json(result);
    else json_decref(result);
}

static json_t *report_collectives(const Arguments *a, CheckResult verdict, const Error *note) {
    bool json = flag_text(a, "--json") != NULL;
    if (!json) printf("between ranks:\n");
    return report_check("collectives", verdict, note, json);
}

// Under an external launcher only this check runs, and it reports before the ranks disconnect.
static int check_as_rank(const Arguments *a, Ranks *ranks, void *context, Error *note) {
    (void)context;
    int count = rank_count(ranks_place(ranks));
    if (ranks_lead(ranks))
        fprintf(stderr, "checking collectives on %d rank%s, for up to %d s\n", count,
                count > 1 ? "s" : "", TIMEOUT_SECONDS);
    Device device = {0};
    bool ok = cli_open_rank_device(&device, a, ranks, "auto", note) &&
              ranks_connect(ranks, &device, note) && ranks_check(ranks, &device, note);
    ok = ranks_agree(ranks, ok, "the end of the check", note);
    if (ok)
        error_set(note, ERROR_NONE, "%s: sums and gathers are exact on %d %s%s",
                  ranks_transport(ranks), count, device.is_gpu ? "GPU" : "CPU rank",
                  count > 1 ? "s" : "");
    if (launcher_is_external(a) && ranks_lead(ranks))
        conclude(a, ok, json_array(),
                 report_collectives(a, ok ? CHECK_PASSED : CHECK_FAILED, note));
    ranks_disconnect(ranks);
    device_close(&device);
    return (int)note->kind;
}

static int run_command(const Arguments *a, Error *error) {
    // The ranks come first, since they cannot be forked once CUDA is in use.
    int status = launcher_run(
        a, (Launcher){check_as_rank, NULL, TIMEOUT_SECONDS, launcher_devices(a, "auto", 2)}, error);
    if (launcher_is_external(a) || (status == ERROR_INPUT && flag_text(a, "--gpus")) ||
        status > ERROR_INPUT)
        return status;
    CheckResult verdict = status == 0             ? CHECK_PASSED
                          : status == ERROR_INPUT ? CHECK_SKIPPED
                                                  : CHECK_FAILED;
    Error note = *error;
    if (!note.message[0]) error_set(&note, ERROR_RUNTIME, "the ranks lost each other");

    Device reference = {0};
    json_t *devices = json_array();
    int failures = verdict == CHECK_FAILED;
    bool ok = device_open(&reference, "cpu", 1, error) &&
              examine_all(a, &reference, devices, &failures, error);
    if (ok) conclude(a, failures == 0, json_incref(devices), report_collectives(a, verdict, &note));
    if (ok && failures) ok = FAIL_RUNTIME(error, "%d of the checks failed", failures);
    json_decref(devices);
    device_close(&reference);
    return ok ? 0 : (int)error->kind;
}

const Command doctor_command = {
    "doctor",
    "",
    "Check this machine's devices and libraries against the CPU reference",
    {GPUS_FLAG, INDEPENDENT_FLAG},
    0,
    0,
    true,
    false,
    run_command};
