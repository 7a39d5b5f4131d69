// Whole machines, running the cartridges of tests/sim/cartridges and random bytes.
#include <stdlib.h>

#include "hotloop/random.h"
#include "sim/envs/atari/insert.h"
#include "tests/support/harness.h"

typedef struct {
    Cartridge cartridge;
    Machine machine;
    VideoLog log;
} Rig;

// NULL on failure. `game` may be NULL.
static Rig *start(Test *t, const char *file, const Game *game) {
    size_t size = 0;
    char *rom =
        file_read(path_join(CARTRIDGE_FOLDER, file).text, CARTRIDGE_BYTES, &size, &t->error);
    Rig *rig = test_allocate(t, sizeof *rig);
    bool fits = rom && cartridge_insert(&rig->cartridge, (const uint8_t *)rom, size, game);
    free(rom);
    if (fits) machine_start(&rig->cartridge, game, &rig->machine, &rig->log);
    return fits ? rig : NULL;
}

static int32_t play(Rig *rig, int32_t input) {
    return machine_frame(&rig->cartridge, &rig->machine, input, &rig->log);
}

// The leftmost pixel of a palette index in the image, or -1.
static int leftmost(const VideoLog *log, int index) {
    for (int row = 0; row < SCREEN_HEIGHT; row++) {
        uint32_t line[SCREEN_WIDTH / 4];
        video_draw_line(log, row, (uint8_t *)line);
        const uint8_t *found = memchr(line, index, sizeof line);
        if (found) return (int)(found - (const uint8_t *)line);
    }
    return -1;
}

TEST(each_banking_scheme_is_recognised_and_reaches_every_bank) {
    static const struct {
        const char *file;
        Banking banking;
        int banks;
    } schemes[] = {{"banks_f8.bin", BANKING_F8, 2}, {"banks_f6.bin", BANKING_F6, 4},
                   {"banks_f4.bin", BANKING_F4, 8}, {"banks_e0.bin", BANKING_E0, 8},
                   {"banks_fe.bin", BANKING_FE, 2}, {"banks_3f.bin", BANKING_3F, 3}};
    for (size_t i = 0; i < sizeof schemes / sizeof *schemes; i++) {
        Rig *rig = start(t, schemes[i].file, NULL);
        Banking banking = schemes[i].banking;
        CHECK_THAT(rig && rig->cartridge.banking == banking && !machine_halted(&rig->machine), "%s",
                   schemes[i].file);
        const uint8_t *ram = rig->machine.console.ram;
        for (int bank = 0; bank < schemes[i].banks; bank++) {
            CHECK_THAT(ram[bank] == 0xa0 + bank, "%s, bank %d", schemes[i].file, bank);
            if (banking == BANKING_E0)
                CHECK(ram[8 + bank] == 0xa0 + (bank + 1) % 8 &&
                      ram[16 + bank] == 0xa0 + (bank + 2) % 8);
            // Only the first has a Superchip; the other reads its ROM there.
            if (banking == BANKING_F4) CHECK(ram[16 + bank] == 0xa0 + bank);
            if (banking == BANKING_F6) CHECK(ram[16 + bank] == 2);
        }
    }
}

TEST(only_the_sizes_of_real_cartridges_fit) {
    Cartridge *cartridge = test_allocate(t, sizeof *cartridge);
    const uint8_t *rom = test_allocate(t, 65536);
    for (size_t size = 0; size <= 65536; size += 512)
        CHECK(cartridge_insert(cartridge, rom, size, NULL) ==
              (size == 2048 || size == 4096 || size == 8192 || size == 16384 || size == 32768));
}

TEST(joysticks_and_switches_reach_their_pins) {
    static const char *const held[] = {"",    "f",   "u",   "r",   "l",  "d",  "ur",
                                       "ul",  "dr",  "dl",  "uf",  "rf", "lf", "df",
                                       "urf", "ulf", "drf", "dlf", "",   ""};
    for (int port = 0; port < 2; port++) {
        Game game = {.controller = port ? CONTROLLER_RIGHT_JOYSTICK : CONTROLLER_JOYSTICK};
        Rig *rig = start(t, "inputs.bin", &game);
        CHECK(rig);
        const uint8_t *ram = rig->machine.console.ram;
        for (int input = 0; input <= INPUT_SELECT; input++) {
            play(rig, input);
            int sticks = 0xff, fires = strchr(held[input], 'f') != NULL;
            for (int pin = 0; pin < 4; pin++)
                if (strchr(held[input], "udlr"[pin])) sticks -= (port ? 1 : 16) << pin;
            CHECK(ram[0] == sticks);
            CHECK((ram[1] & 0xcb) == 0x0b - (input == INPUT_RESET) - 2 * (input == INPUT_SELECT));
            // The low bits are the address, which the bus still holds.
            CHECK(ram[2 + port] == (fires ? 0 : 0x80) + INPT4 + port && ram[3 - port] >= 0x80);
            CHECK(ram[4] == 250 && ram[5] == 250);
        }
    }
}

TEST(a_paddle_charges_in_proportion_to_its_resistance) {
    for (int which = 0; which < 2; which++) {
        Game game = {.controller = which ? CONTROLLER_SECOND_PADDLE : CONTROLLER_PADDLE};
        Rig *rig = start(t, "inputs.bin", &game);
        CHECK(rig);
        const uint8_t *ram = rig->machine.console.ram;
        double centre = 408823, ohms = centre, lines_per_ohm = 1.6 * 0.01e-6 * 1.19e6 / 76;
        for (int frame = 0; frame < 60; frame++) {
            bool left = frame < 20;
            play(rig, left ? INPUT_LEFT_FIRE : INPUT_RIGHT);
            ohms = fmin(fmax(ohms + (left ? 23000 : -23000), 27450), 790196);
            CHECK_NEAR(ram[4 + which], ohms * lines_per_ohm, 1.25); // read once a line
            CHECK_NEAR(ram[5 - which], centre * lines_per_ohm, 1.25);
            CHECK(ram[0] == (left ? 0xff - (0x80 >> which) : 0xff));
        }
    }
}

TEST(catch_is_won_by_looking_at_the_image_and_lost_by_standing_still) {
    enum { BAT = 0x0e / 2, BALL = 0x1c / 2 };
    Game game = {.rules = rules_simple((int32_t[]){0x80}, 1, 0x81, 0x82)};
    for (int looks = 0; looks < 2; looks++) {
        Rig *rig = start(t, "catch.bin", &game);
        CHECK(rig && rig->machine.tally.lives == 3);
        int32_t points = 0;
        for (int frame = 0; frame < 5000 && !rig->machine.tally.over; frame++) {
            int gap = looks ? leftmost(&rig->log, BALL) - leftmost(&rig->log, BAT) : 0;
            points += play(rig, gap > 3 ? INPUT_RIGHT : gap < -3 ? INPUT_LEFT : INPUT_NOOP);
        }
        CHECK(rig->machine.tally.over);
        CHECK(looks ? points == 99 : points < 10 && rig->machine.console.ram[1] == 0);
    }
}

TEST(a_jam_and_an_endless_frame_halt_the_machine) {
    for (int jams = 0; jams < 2; jams++) {
        Rig *rig = start(t, jams ? "jam.bin" : "endless.bin", NULL);
        CHECK(rig && leftmost(&rig->log, jams ? 0x84 / 2 : 0x44 / 2) == 0);
        int frames = 0;
        for (; frames < 1000 && !machine_halted(&rig->machine); frames++) play(rig, INPUT_NOOP);
        CHECK(frames == (jams ? 100 : 99 + MAX_UNSYNCED_FRAMES));
        Machine halted = rig->machine;
        CHECK(play(rig, INPUT_NOOP) == 0 && memcmp(&halted, &rig->machine, sizeof halted) == 0);
    }
}

// Under the sanitizers this also shows that no ROM reaches outside its arrays.
TEST(random_bytes_run_alike_seen_and_unseen) {
    Rig *rig = test_allocate(t, sizeof *rig);
    uint8_t *rom = test_allocate(t, CARTRIDGE_BYTES);
    static const struct {
        uint32_t size;
        Banking banking;
    } kinds[] = {{2048, BANKING_NONE}, {4096, BANKING_NONE}, {8192, BANKING_F8},
                 {8192, BANKING_E0},   {8192, BANKING_FE},   {16384, BANKING_F6},
                 {32768, BANKING_F4},  {32768, BANKING_3F}};
    int frames = 0, collided = 0;
    for (int trial = 0; trial < 160; trial++) {
        HlRng rng = hl_rng(1, 0, (uint64_t)trial, 0);
        Game game = {.size = kinds[trial % 8].size,
                     .banking = kinds[trial % 8].banking,
                     .controller = (Controller)hl_rng_below(&rng, 4)};
        for (uint32_t i = 0; i < game.size; i++) {
            rom[i] = (uint8_t)hl_rng_bits(&rng);
            // Most trials have stores in place of the jams, which would end them at once.
            if (trial >= 16 && rom[i] % 16 == 2) rom[i] = 0x85;
        }
        // Half are left to the guess, and those have a Superchip's filler.
        bool guessed = trial / 8 % 2;
        for (uint32_t i = 0; guessed && i < game.size; i += 4096) memset(rom + i, 0, 256);
        CHECK(cartridge_insert(&rig->cartridge, rom, game.size, guessed ? NULL : &game));
        memset(&rig->machine, 0, sizeof rig->machine);
        machine_power_up(&rig->cartridge, &rig->machine, 0);
        for (int frame = 0; frame < 10 && !machine_halted(&rig->machine); frame++, frames++) {
            int32_t input = hl_rng_below(&rng, 24) - 2;
            Machine unseen = rig->machine;
            machine_frame(&rig->cartridge, &unseen, input, NULL);
            play(rig, input);
            CHECK_THAT(memcmp(&unseen, &rig->machine, sizeof unseen) == 0, "trial %d", trial);
            CHECK(leftmost(&rig->log, PALETTE_COLOURS) < 0);
            collided += unseen.console.tia.collisions != 0;
        }
    }
    CHECK_THAT(frames > 500 && collided > 50, "%d frames, %d with collisions", frames, collided);
}
