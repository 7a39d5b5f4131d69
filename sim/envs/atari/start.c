// Loads and resets a machine in the steps that games.h lists.
#include <string.h>

#include "sim/envs/atari/insert.h"
#include "sim/envs/heist/twister.h"

// ALE fills the RAM, and sets the timer at each power-up, from MT19937 with this seed.
enum { HARDWARE_SEED = 4753849 };

enum { SETTLING_FRAMES = 60, RESET_FRAMES = 4, MOST_PRESSES = 256 };

void machine_power_up(const Cartridge *cartridge, Machine *machine, uint8_t timer) {
    Console *console = &machine->console;
    console->tia = (Tia){.combs = cartridge->combs};
    console->riot = (Riot){.start = timer, .shift = 6};
    console->controls.charged = 0;
    cartridge_power_up(cartridge, &console->banks);
    console->processor = (Processor){.s = 0xff, .p = FLAG_ALWAYS};
    console->processor.pc = bus_read_bytes(cartridge, console, 0xfffc, 2, 0xff);
    console_begin_frame(cartridge, console);
    machine->unsynced = 0;
}

static uint8_t sample_timer(Twister *twister) { return (uint8_t)(25 + twister_below(twister, 75)); }

static void hold(const Cartridge *cartridge, Machine *machine, VideoLog *log, int32_t input,
                 int32_t frames) {
    for (int32_t i = 0; i < frames; i++) {
        controls_apply(&machine->console.controls, cartridge->controller, input);
        machine_run(cartridge, machine, log);
        if (input != INPUT_SELECT)
            rules_reward(&cartridge->rules, &machine->tally, machine->console.ram);
    }
}

static void press(const Cartridge *cartridge, Machine *machine, const Press *p) {
    const Tally *tally = &machine->tally;
    const uint8_t *ram = machine->console.ram;
    const Reading *watched = &p->until.all[0].reading;
    int32_t before = rules_read(watched, tally, ram);
    for (int32_t i = 0; i < (p->repeat == PRESS_ONCE ? 1 : MOST_PRESSES); i++) {
        if (p->repeat == PRESS_UNTIL && rules_hold(&p->until, tally, ram)) return;
        if (p->repeat == PRESS_UNTIL_CHANGE && rules_read(watched, tally, ram) != before) return;
        hold(cartridge, machine, NULL, p->input, p->frames);
        hold(cartridge, machine, NULL, INPUT_NOOP, p->rest);
    }
}

static void reset(const Cartridge *cartridge, const Game *game, Machine *machine, VideoLog *log,
                  uint8_t timer) {
    machine->console.controls.paddle = PADDLE_CENTRE;
    machine_power_up(cartridge, machine, timer);
    hold(cartridge, machine, NULL, INPUT_NOOP, SETTLING_FRAMES);
    hold(cartridge, machine, NULL, INPUT_RESET, RESET_FRAMES);
    rules_start(&cartridge->rules, &machine->tally);
    for (int32_t i = 0; i < GAME_PRESSES && game->presses[i].frames; i++)
        press(cartridge, machine, &game->presses[i]);
    hold(cartridge, machine, log, INPUT_RESET, RESET_FRAMES);
    hold(cartridge, machine, log, game->start_input, game->start_frames);
}

void machine_start(const Cartridge *cartridge, const Game *game, Machine *machine, VideoLog *log) {
    static const Game plain = {0};
    if (!game) game = &plain;
    memset(machine, 0, sizeof *machine);
    if (log) memset(log, 0, sizeof *log);

    uint32_t words[TWISTER_WORDS];
    Twister twister = twister_start(words, HARDWARE_SEED);
    Console *console = &machine->console;
    for (int32_t i = 0; i < RAM_BYTES; i++) console->ram[i] = (uint8_t)twister_next(&twister);

    // Of the first three power-ups, only the second runs any frames.
    sample_timer(&twister);
    machine_power_up(cartridge, machine, sample_timer(&twister));
    console->controls.sticks = 0xff;
    console->controls.switches = SWITCHES_AT_REST | (game->hard_at_load ? SWITCHES_HARD : 0);
    for (int32_t i = 0; i < SETTLING_FRAMES; i++) machine_run(cartridge, machine, NULL);
    sample_timer(&twister);

    reset(cartridge, game, machine, NULL, sample_timer(&twister));
    reset(cartridge, game, machine, log, sample_timer(&twister));
}
