// Times RLtools' PPO on its Pendulum. rltools_ppo.py compiles this, with the settings of the sample
// ppo-pendulum as the macros SAMPLE_*.
//
// Usage: PROGRAM SEED ITERATIONS
// Trains once, and prints a line of JSON. Only the iterations are timed.

// RLtools' templates find only the operations that were declared before them.
// clang-format off
#include <rl_tools/operations/cpu_mux.h>
#include <rl_tools/nn/optimizers/adam/instance/operations_generic.h>
#include <rl_tools/nn/operations_cpu_mux.h>
#include <rl_tools/rl/environments/pendulum/operations_cpu.h>
#include <rl_tools/rl/algorithms/ppo/loop/core/operations_generic.h>
#include <rl_tools/rl/utils/evaluation/operations_generic.h>
// clang-format on

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <memory>

namespace {

namespace rl = rl_tools::rl;
namespace ppo = rl::algorithms::ppo;

using Clock = std::chrono::steady_clock;
using Device = rl_tools::devices::DEVICE_FACTORY<>;
using Index = Device::index_t;
using Floats = rl_tools::numeric_types::Policy<float>;
using Rng = Device::SPEC::RANDOM::ENGINE<>;
using Physics = rl::environments::pendulum::DefaultParameters<float>;
using Pendulum =
    rl::environments::Pendulum<rl::environments::pendulum::Specification<float, Index, Physics>>;

constexpr Index EVALUATION_EPISODES = 200;

struct AdamSettings : rl_tools::nn::optimizers::adam::DEFAULT_PARAMETERS_PYTORCH<Floats> {
    static constexpr float ALPHA = SAMPLE_LEARNING_RATE;
};

struct LossSettings : ppo::DefaultParameters<Floats, Index, SAMPLE_BATCH_SIZE> {
    static constexpr Index N_EPOCHS = SAMPLE_N_EPOCHS;
    static constexpr float GAMMA = SAMPLE_GAMMA, LAMBDA = SAMPLE_GAE_LAMBDA;
    static constexpr float EPSILON_CLIP = SAMPLE_CLIP_RANGE;
    static constexpr float ACTION_ENTROPY_COEFFICIENT = SAMPLE_ENT_COEF;
    // An action of 1 is the greatest torque here, whereas Gymnasium's action is the torque itself.
    static constexpr float INITIAL_ACTION_STD = SAMPLE_TORQUE_STD / Physics::max_torque;
};

// The default networks have two hidden layers with ReLU.
struct Settings : ppo::loop::core::DefaultParameters<Floats, Index, Pendulum> {
    static constexpr Index N_ENVIRONMENTS = SAMPLE_N_ENVS, BATCH_SIZE = SAMPLE_BATCH_SIZE;
    static constexpr Index ON_POLICY_RUNNER_STEPS_PER_ENV = SAMPLE_N_STEPS;
    static constexpr Index ACTOR_HIDDEN_DIM = SAMPLE_WIDTH, CRITIC_HIDDEN_DIM = SAMPLE_WIDTH;
    static constexpr Index EPISODE_STEP_LIMIT = Pendulum::EPISODE_STEP_LIMIT;
    using OPTIMIZER_PARAMETERS = AdamSettings;
    using PPO_PARAMETERS = LossSettings;
};

using Config = ppo::loop::core::Config<Floats, Index, Rng, Pendulum, Settings>;
using Trainer = Config::State<Config>;

double seconds_since(Clock::time_point began) {
    return std::chrono::duration<double>(Clock::now() - began).count();
}

// Of deterministic episodes, which draw their starts from a generator of their own.
double mean_return(Device &device, Trainer &trainer, Index seed) {
    using Episodes =
        rl::utils::evaluation::Specification<Floats, Index, Pendulum, EVALUATION_EPISODES,
                                             Pendulum::EPISODE_STEP_LIMIT>;
    rl::utils::evaluation::Result<Episodes> result;
    Rng rng;
    rl_tools::init(device, rng, ~seed);
    rl_tools::evaluate(device, trainer.envs[0], trainer.ui, trainer.ppo.actor, result, rng,
                       rl_tools::Mode<rl_tools::mode::Evaluation<>>{});
    return result.returns_mean;
}

} // namespace

int main(int argc, char **argv) {
    if (argc != 3) return EXIT_FAILURE;
    Index seed = std::strtoul(argv[1], nullptr, 10);
    Index iterations = std::strtoul(argv[2], nullptr, 10);

    Clock::time_point began = Clock::now();
    Device device;
    auto trainer = std::make_unique<Trainer>();
    rl_tools::malloc(device, *trainer);
    rl_tools::init(device, *trainer, seed);
    double startup = seconds_since(began);
    double first_return = mean_return(device, *trainer, seed);

    began = Clock::now();
    for (Index i = 0; i < iterations; i++) rl_tools::step(device, *trainer);
    double seconds = seconds_since(began);

    // The action's log std is a parameter too.
    Index parameters = decltype(trainer->ppo.actor.next_module.content)::NUM_WEIGHTS +
                       decltype(trainer->ppo.critic.next_module.content)::NUM_WEIGHTS +
                       Pendulum::ACTION_DIM;
    std::printf("{\"seconds\": %.6f, \"startup_seconds\": %.6f, \"steps\": %zu, "
                "\"parameters\": %zu, \"first_return\": %.2f, \"mean_return\": %.2f}\n",
                seconds, startup, trainer->step * Config::ENVIRONMENT_STEPS_PER_LOOP_STEP,
                parameters, first_return, mean_return(device, *trainer, seed));
    rl_tools::free(device, *trainer);
}
