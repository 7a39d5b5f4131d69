// A C++ program that uses OpenMP, and includes both public headers. It prints the library's
// version, and fails if acting with the policy that it is given changes its number of threads.
#include <hotloop/env.h>
#include <hotloop/hotloop.h>

#include <cstdio>

extern "C" int omp_get_max_threads();
extern "C" void omp_set_num_threads(int threads);

int main(int argc, char **argv) {
    omp_set_num_threads(3);
    HlError error = {HL_ERROR_INPUT, "give a policy for CartPole"};
    HlPolicy *policy = argc == 2 ? hl_policy_open(argv[1], 1, 0, "cpu", 1, &error) : nullptr;
    float observation[4] = {}, action = 0;
    bool ok =
        policy && hl_policy_act(policy, observation, nullptr, nullptr, false, &action, &error);
    hl_policy_close(policy);
    std::puts(ok ? hl_version() : error.message);
    return ok && omp_get_max_threads() == 3 ? 0 : 1;
}
