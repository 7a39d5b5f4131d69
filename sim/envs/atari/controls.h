// The joysticks, paddles and switches, as the console's pins see them.
#ifndef SIM_ENVS_ATARI_CONTROLS_H
#define SIM_ENVS_ATARI_CONTROLS_H

#include "sim/envs/atari/hardware.h"

#include "hotloop/core.h"

// ALE's paddle, in ohms: its limits, and how far a frame of left or right turns it.
enum { PADDLE_LEAST = 27450, PADDLE_MOST = 790196, PADDLE_STEP = 23000 };
enum { PADDLE_CENTRE = (PADDLE_LEAST + PADDLE_MOST) / 2 };

// SWCHB. A pressed switch reads as 0; so do the difficulty switches when they are at B.
enum { SWITCH_RESET = 1, SWITCH_SELECT = 2, SWITCHES_AT_REST = 0x3f, SWITCHES_HARD = 0xc0 };

typedef struct {
    int32_t paddle;   // the agent's, in ohms; 0 while no paddle has any resistance
    uint32_t charged; // the cycle at which the paddles' capacitors were last let charge
    uint8_t sticks;   // SWCHA
    uint8_t switches; // SWCHB
    uint8_t buttons;  // bits 0 and 1: INPT4 and INPT5 are pressed
    uint8_t unused;
} Controls;

HL_FN void controls_apply(Controls *controls, uint32_t controller, int32_t input) {
    // Bit i of each is for input i.
    uint32_t fire = 0x3fc02 >> input & 1, up = 0x0c4c4 >> input & 1, down = 0x32320 >> input & 1;
    uint32_t right = 0x14948 >> input & 1, left = 0x29290 >> input & 1;
    uint32_t port = controller == CONTROLLER_RIGHT_JOYSTICK;
    uint32_t pressed = (up | down << 1 | left << 2 | right << 3) << (port ? 0 : 4);
    controls->buttons = (uint8_t)(fire << port);
    if (controller >= CONTROLLER_PADDLE) {
        int32_t ohms = controls->paddle + PADDLE_STEP * ((int32_t)left - (int32_t)right);
        controls->paddle = ohms < PADDLE_LEAST  ? PADDLE_LEAST
                           : ohms > PADDLE_MOST ? PADDLE_MOST
                                                : ohms;
        controls->buttons = 0;
        pressed = fire << (controller == CONTROLLER_PADDLE ? 7 : 6);
    }
    controls->sticks = (uint8_t)~pressed;
    controls->switches = (uint8_t)(SWITCHES_AT_REST ^ (input == INPUT_RESET ? SWITCH_RESET : 0) ^
                                   (input == INPUT_SELECT ? SWITCH_SELECT : 0));
}

// Whether the capacitor behind INPT0 + `pin` has charged, at a cycle of a frame that `began`.
HL_FN bool controls_charged(const Controls *controls, uint32_t controller, uint32_t pin,
                            bool grounded, int32_t began, int32_t cycle) {
    if (controller < CONTROLLER_PADDLE) return false;
    if (pin >= 2) return controller == CONTROLLER_SECOND_PADDLE;
    if (controls->paddle == 0) return true;
    uint32_t ohms = pin == controller - CONTROLLER_PADDLE ? controls->paddle : PADDLE_CENTRE;
    // 1.6 R C seconds, with 0.01 microfarads, at 1.19 MHz. As in ALE, it must fall in this frame.
    uint32_t full = controls->charged + ohms * 119 / 6250;
    return !grounded && full - (uint32_t)began < (uint32_t)(cycle - began);
}

#endif
