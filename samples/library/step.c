// Steps a batch of CartPoles under a rule of its own: push the way that the pole is falling.
//
//   step [OPTION=VALUE ...]
#include <hotloop/hotloop.h>
#include <stdio.h>

enum { COUNT = 256, STEPS = 1000 };
enum { POSITION, VELOCITY, ANGLE, ANGULAR_VELOCITY, OBSERVED };

int main(int argc, char **argv) {
    const char *const *options = argc > 1 ? (const char *const *)argv + 1 : NULL;
    float observations[COUNT][OBSERVED], actions[COUNT], rewards[COUNT];
    bool terminated[COUNT], truncated[COUNT];
    HlError error;
    HlEnvs *envs = hl_envs_open("CartPole-v1", options, COUNT, "auto", 0, &error);
    bool ok = envs && hl_envs_reset(envs, 0, observations, NULL, &error);

    int falls = 0, timeouts = 0;
    double paid = 0;
    for (int step = 0; ok && step < STEPS; step++) {
        for (int i = 0; i < COUNT; i++)
            actions[i] = observations[i][ANGLE] + observations[i][ANGULAR_VELOCITY] > 0;
        ok = hl_envs_step(envs, actions, observations, NULL, rewards, terminated, truncated, NULL,
                          &error);
        for (int i = 0; ok && i < COUNT; i++) {
            paid += rewards[i];
            falls += terminated[i];
            timeouts += truncated[i];
        }
    }
    hl_envs_close(envs);
    if (!ok) {
        fprintf(stderr, "%s\n", error.message);
        return error.kind;
    }
    printf("%d falls, %d time-outs, %.0f in rewards\n", falls, timeouts, paid);
    return 0;
}
