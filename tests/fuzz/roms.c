// Cartridges, which are opened and then played for a few steps.
#include "hotloop/random.h"
#include "sim/vec_env.h"
#include "tests/fuzz/targets.h"

enum { KB = 1024, STEPS = 3 };

static const char *const options[] = {
    "{preprocess: false, score_addresses: 0x80}",
    "{preprocess: {noop_max: 1, frame_skip: 2}, score_addresses: [0x80, 0x81], "
    "lives_address: 0x82}"};

// Random instructions that mostly reach the television chip, the timer and the banks' switches,
// with a vertical sync now and then. Any change to it is a change to code that runs.
static void write_program(uint8_t *bank, size_t size, uint8_t switch_address, HlRng *rng) {
    static const uint8_t sync[] = {0xa9, 0x02, 0x85, 0x00, 0x85, 0x02, 0x85, 0x02,
                                   0x85, 0x02, 0xa9, 0x00, 0x85, 0x00, 0xea, 0xea};
    static const uint8_t loop[] = {0x4c, 0x00, 0xf0};
    memset(bank, 0xea, size);
    for (size_t at = 0; at < size - 64; at += 8) {
        uint8_t value = (uint8_t)hl_rng_bits(rng), video = (uint8_t)(1 + hl_rng_below(rng, 0x2c));
        uint8_t low = (uint8_t)hl_rng_below(rng, 4);
        // LDA #value, STA video, and then LDA $028x or LDA $1fxx.
        bool switches = hl_rng_below(rng, 8) == 0;
        uint8_t code[] = {0xa9,
                          value,
                          0x85,
                          video,
                          0xad,
                          (uint8_t)(switches ? switch_address + low : 0x82 + low),
                          switches ? 0x1f : 0x02};
        memcpy(bank + at, code, sizeof code);
    }
    for (size_t at = 0; at < size; at += KB) memcpy(bank + at, sync, sizeof sync);
    memcpy(bank + size - 64, loop, sizeof loop);
    for (size_t at = size - 4; at < size; at += 2) memcpy(bank + at, loop + 1, 2);
}

bool rom_examples(Corpus *corpus, Device *cpu, Error *error) {
    static const struct {
        size_t size;
        uint8_t switch_address;
    } kinds[] = {{2 * KB, 0},    {4 * KB, 0},     {8 * KB, 0xf8},
                 {8 * KB, 0xe0}, {16 * KB, 0xf6}, {32 * KB, 0xf4}};
    static const char *const assembled[] = {"catch", "banks_3f", "banks_fe", "banks_f4"};
    (void)cpu;
    uint8_t rom[32 * KB];
    HlRng rng = hl_rng(0, 255, 0, 0);
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        size_t bank = MIN(kinds[i].size, 4 * KB);
        for (size_t at = 0; at < kinds[i].size; at += bank)
            write_program(rom + at, bank, kinds[i].switch_address, &rng);
        if (!corpus_add(corpus, options[i % 2], rom, kinds[i].size, error)) return false;
    }
    for (int i = 0; i < COUNT_OF(assembled); i++) {
        Path path;
        snprintf(path.text, sizeof path.text, CARTRIDGE_FOLDER "/%s.bin", assembled[i]);
        if (!corpus_add_file(corpus, options[i % 2], path.text, error)) return false;
    }
    return true;
}

static bool play(const EnvConfig *env_config, Queue *queue, Error *error) {
    Memory memory = {0};
    VecEnv vec_env = {0};
    vec_env_plan(&vec_env, env_config, 1, &memory);
    vec_env_plan_image(&vec_env, &memory);
    bool ok = memory_commit(&memory, queue, error) && vec_env_open(&vec_env, queue, error);
    if (ok) vec_env_start(&vec_env, queue, 0, 0);
    for (int32_t step = 0; ok && step < STEPS; step++) {
        HlAction action = {.choice = 5 * step};
        ok = queue_upload(queue, vec_env.batch.actions, &action, sizeof action, error);
        vec_env_step(&vec_env, queue);
        vec_env_restart(&vec_env, queue);
    }
    if (ok) vec_env_draw(&vec_env, queue);
    ok = ok && queue_wait(queue, error);
    memory_release(&memory);
    return ok;
}

bool rom_try(const Case *c, Error *error) {
    EnvConfig env_config = {0};
    Queue queue = {0};
    json_t *given = parse_setting(c->setting, error);
    json_object_set_new(given, "rom", json_string(c->path));
    bool ok = given && env_config_open(&env_config, "atari", given, "", error) &&
              queue_open(&queue, c->cpu, error) && play(&env_config, &queue, error);
    queue_close(&queue);
    env_config_close(&env_config);
    json_decref(given);
    return ok;
}
