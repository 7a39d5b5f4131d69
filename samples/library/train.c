// Trains and prints the progress. Ctrl-C saves and stops, and the same command then goes on.
//
//   train cartpole runs/first [KEY=VALUE ...]
#include <hotloop/hotloop.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>

static volatile sig_atomic_t interrupted;

static void interrupt(int number) { interrupted = number; }

static bool show(void *context, const HlProgress *progress) {
    int *shown = context, tenths = (int)(10 * hl_progress_value(progress, "fraction"));
    if (tenths > *shown)
        printf("%3d%%: %.0f steps, mean return %.1f\n", 10 * tenths,
               hl_progress_value(progress, "steps"), hl_progress_value(progress, "mean_return"));
    *shown = tenths;
    return !interrupted;
}

int main(int argc, char **argv) {
    if (argc < 3) {
        fprintf(stderr, "usage: train CONFIG FOLDER [KEY=VALUE ...]\n");
        return 2;
    }
    setlocale(LC_ALL, ""); // for what this program prints: settings and files do not follow it
    signal(SIGINT, interrupt);

    const char *const *settings = (const char *const *)argv + 3; // argv ends with NULL
    int shown = 0;
    HlError error;
    HlTraining result = hl_train(argv[1], settings, argv[2], NULL, 0, show, &shown, &error);
    if (result == HL_TRAINING_FAILED) {
        fprintf(stderr, "%s\n", error.message);
        return error.kind;
    }
    printf("%s, and saved in %s\n", result == HL_TRAINING_FINISHED ? "finished" : "stopped",
           argv[2]);
    return 0;
}
