#include <stdio.h>

#include "base/text.h"
#include "cli/cli.h"
#include "train/self_check.h"

static const char *const verdicts[] = {"ok", "skipped", "failed"};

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
    for (const SelfCheck *check = self_checks; check->name; check++) {
        Error note = {0};
        CheckResult verdict = check->run(device, reference, &note);
        failures += verdict == CHECK_FAILED;
        json_array_append_new(checks,
                              json_pack("{s:s, s:s, s:o}", "name", check->name, "status",
                                        verdicts[verdict], "note", text_json_string(note.message)));
        if (!json) printf("  %-8s %-13s %s\n", verdicts[verdict], check->name, note.message);
        fflush(stdout);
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

static int run_command(const Arguments *a, Error *error) {
    Device reference = {0};
    json_t *devices = json_array();
    int failures = 0;
    bool ok = device_open(&reference, "cpu", 1, error) &&
              examine_all(a, &reference, devices, &failures, error);
    if (ok && flag_text(a, "--json"))
        print_json(json_pack("{s:s, s:b, s:O}", "version", HOTLOOP_VERSION, "ok", failures == 0,
                             "devices", devices));
    if (ok && failures) ok = FAIL_RUNTIME(error, "%d of the checks failed", failures);
    json_decref(devices);
    device_close(&reference);
    return ok ? 0 : (int)error->kind;
}

const Command doctor_command = {
    "doctor", "",    "Check this machine's devices and libraries against the CPU reference",
    {{0}},    0,     0,
    true,     false, run_command};
