// What a cartridge needs of the console. Zero is the commonest choice of each.
#ifndef SIM_ENVS_ATARI_HARDWARE_H
#define SIM_ENVS_ATARI_HARDWARE_H

// Bank-switching schemes, by their customary names.
typedef enum {
    BANKING_NONE, // 4 KB, or 2 KB that appear twice
    BANKING_F8,   // 2 x 4 KB, chosen by touching 1ff8 or 1ff9
    BANKING_F6,   // 4 x 4 KB, by touching 1ff6 to 1ff9
    BANKING_E0,   // 8 x 1 KB: 1fe0 to 1ff7 fill three windows, and the fourth holds the last
    BANKING_FE,   // 2 x 4 KB, at f000 and d000: a call or a return crosses between them
    BANKING_F4,   // 8 x 4 KB, by touching 1ff4 to 1ffb
    BANKING_3F    // 2 KB banks: a write below 0040 chooses the first window's, the second is last
} Banking;

// What the agent holds. Every other stick and button is left alone.
typedef enum {
    CONTROLLER_JOYSTICK,       // in the left port
    CONTROLLER_RIGHT_JOYSTICK, // SWCHA's low bits and INPT5
    CONTROLLER_PADDLE,         // INPT0 and SWCHA's bit 7; the right port has a joystick
    CONTROLLER_SECOND_PADDLE   // INPT1 and bit 6; the right port has paddles of no resistance
} Controller;

// Inputs 0 to 17 are ALE's actions; the last two are the console's switches.
typedef enum {
    INPUT_NOOP,
    INPUT_FIRE,
    INPUT_UP,
    INPUT_RIGHT,
    INPUT_LEFT,
    INPUT_DOWN,
    INPUT_UP_RIGHT,
    INPUT_UP_LEFT,
    INPUT_DOWN_RIGHT,
    INPUT_DOWN_LEFT,
    INPUT_UP_FIRE,
    INPUT_RIGHT_FIRE,
    INPUT_LEFT_FIRE,
    INPUT_DOWN_FIRE,
    INPUT_UP_RIGHT_FIRE,
    INPUT_UP_LEFT_FIRE,
    INPUT_DOWN_RIGHT_FIRE,
    INPUT_DOWN_LEFT_FIRE,
    INPUT_RESET,
    INPUT_SELECT
} Input;

#endif
