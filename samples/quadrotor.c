// A quadrotor, thrown into the air, must fly to a target and hover there. Every episode has another
// airframe and another wind, which the policy is not told and can only feel.
//
//   hotloop train samples/quadrotor.yml env=samples/quadrotor.c
//
// Units are SI. The world's z points up from the ground. The body's x points forwards, y left and
// z along the thrust. With attitude R, spin w in the body's frame and rotor speeds r from 0 to 1:
//
//   r' = (command - r) / lag                    a rotor's thrust is strength r^2
//   m v' = R (0, 0, thrust) + drag (wind - v) - (0, 0, m g)
//   I w' = torque - w x I w
#include "hotloop/env.h"

#define HL_MAX_OBSERVATION 19
#define HL_STATISTICS "distance", "crashed"

#define GRAVITY 9.81f
#define STEP_SECONDS 0.02f
#define TARGET_HEIGHT 2.0f // above the origin
#define RANGE 5.0f         // further from the target than this, it is lost
#define TOP_SPIN 60.0f     // much faster, and steps of this length would run away to infinity

// The nominal airframe. It hovers with its rotors at half speed, which is an action of 0.
#define MASS 0.5f
#define ROLL_INERTIA 0.003f // and pitch
#define YAW_INERTIA 0.005f
#define STRENGTH (MASS * GRAVITY)
#define ARM 0.08f   // each rotor is this far along both x and y
#define TWIST 0.02f // a rotor's torque about z, for each newton of its thrust

enum { ROTORS = 4, SUBSTEPS = 2 };

typedef struct {
    float x, y, z;
} Vector3;

typedef struct {
    float randomisation, wind, lag, drag, start_offset, start_upset;
} Options;

typedef struct {
    Vector3 position, velocity, spin;
    float real;           // with `imaginary`, the unit quaternion from the body to the world
    Vector3 imaginary;    // sin(angle / 2) times the axis
    float rotors[ROTORS]; // front left, back left, back right, front right
    // These last for an episode.
    float mass, strength, drag;
    float response; // the share of the way to its command that a rotor goes in a substep
    Vector3 inertia, wind;
} State;

HL_OPTIONS(HL_OPTION(Options, FLOAT, randomisation, "0.25", 0, 0.5,
                     "Mass, inertias, thrust, lag and drag each vary by up to this share"),
           HL_OPTION(Options, FLOAT, wind, "2", 0, 20,
                     "The most wind along each level axis, in m/s"),
           HL_OPTION(Options, FLOAT, lag, "0.05", 0.001, 1,
                     "The motors' nominal time constant, in seconds"),
           HL_OPTION(Options, FLOAT, drag, "0.15", 0, 5, "The nominal drag, in newtons per m/s"),
           HL_OPTION(Options, FLOAT, start_offset, "2", 0, 3,
                     "The furthest start along each level axis, in metres; half of it in height"),
           HL_OPTION(Options, FLOAT, start_upset, "1", 0, 3,
                     "Scales the start's tilt, speed and spin: 0.5 rad, 1 m/s and 1 rad/s an axis"))

HL_FN Vector3 vector(float x, float y, float z) {
    Vector3 v = {x, y, z};
    return v;
}

HL_FN Vector3 scaled(Vector3 v, float factor) {
    return vector(factor * v.x, factor * v.y, factor * v.z);
}

// a + factor b
HL_FN Vector3 plus(Vector3 a, float factor, Vector3 b) {
    return vector(a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z);
}

HL_FN float dot(Vector3 a, Vector3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

HL_FN Vector3 cross(Vector3 a, Vector3 b) {
    return vector(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

HL_FN Vector3 rotated(float real, Vector3 imaginary, Vector3 v) {
    return plus(v, 2.0f, cross(imaginary, plus(cross(imaginary, v), real, v)));
}

HL_FN Vector3 to_world(const State *s, Vector3 v) { return rotated(s->real, s->imaginary, v); }

HL_FN Vector3 to_body(const State *s, Vector3 v) { return rotated(-s->real, s->imaginary, v); }

// Turns the body by a rotation vector in its own frame; exact to second order in the angle.
HL_FN void turn_body(State *s, Vector3 angle) {
    float real = s->real - 0.5f * dot(s->imaginary, angle);
    Vector3 imaginary = plus(s->imaginary, 0.5f, plus(cross(s->imaginary, angle), s->real, angle));
    float to_unit = 1.0f / sqrtf(real * real + dot(imaginary, imaginary));
    s->real = real * to_unit;
    s->imaginary = scaled(imaginary, to_unit);
}

HL_FN Vector3 to_target(const State *s) {
    return plus(vector(0.0f, 0.0f, TARGET_HEIGHT), -1.0f, s->position);
}

HL_FN float target_distance(const State *s) { return sqrtf(dot(to_target(s), to_target(s))); }

HL_FN bool has_crashed(const State *s) {
    return s->position.z <= 0.0f || target_distance(s) > RANGE;
}

HL_FN void describe(const Options *options, HlSpec *spec) {
    (void)options;
    spec->observation_shape[0] = 19;
    spec->time_limit = 250;
    for (int32_t i = 0; i < ROTORS; i++) hl_add_value(spec, -1.0f, 1.0f);
    spec->picture_width = 320;
    spec->picture_height = 240;
    spec->frames_per_second = 50;
}

// One draw in a statement: compilers differ in the order in which they evaluate arguments.
HL_FN Vector3 random_vector(HlRng *rng, float most_level, float most_vertical) {
    float x = hl_rng_uniform(rng, -most_level, most_level);
    float y = hl_rng_uniform(rng, -most_level, most_level);
    float z = hl_rng_uniform(rng, -most_vertical, most_vertical);
    return vector(x, y, z);
}

HL_FN float varied(const Options *options, HlRng *rng, float nominal) {
    return nominal * (1.0f + options->randomisation * hl_rng_uniform(rng, -1.0f, 1.0f));
}

HL_FN void reset(const Options *options, State *s, HlRng *rng) {
    s->mass = varied(options, rng, MASS);
    s->inertia.x = varied(options, rng, ROLL_INERTIA);
    s->inertia.y = varied(options, rng, ROLL_INERTIA);
    s->inertia.z = varied(options, rng, YAW_INERTIA);
    s->strength = varied(options, rng, STRENGTH);
    s->drag = varied(options, rng, options->drag);
    s->response = 1.0f - hl_exp(-STEP_SECONDS / SUBSTEPS / varied(options, rng, options->lag));
    s->wind = random_vector(rng, options->wind, 0.0f);

    float offset = options->start_offset, upset = options->start_upset;
    s->position = random_vector(rng, offset, 0.5f * offset);
    s->position.z += TARGET_HEIGHT;
    s->velocity = random_vector(rng, upset, upset);
    s->spin = random_vector(rng, upset, upset);
    s->real = 1.0f;
    s->imaginary = vector(0.0f, 0.0f, 0.0f);
    turn_body(s, random_vector(rng, 0.5f * upset, 0.5f * upset));
    for (int32_t i = 0; i < ROTORS; i++) s->rotors[i] = 0.5f;
}

HL_FN float rotor_thrust(const State *s, int32_t i) {
    return s->strength * s->rotors[i] * s->rotors[i];
}

// The acceleration apart from gravity's, in the world's frame: what an accelerometer feels.
HL_FN Vector3 felt_acceleration(const State *s) {
    float thrust = 0.0f;
    for (int32_t i = 0; i < ROTORS; i++) thrust += rotor_thrust(s, i);
    Vector3 force =
        plus(to_world(s, vector(0.0f, 0.0f, thrust)), s->drag, plus(s->wind, -1.0f, s->velocity));
    return scaled(force, 1.0f / s->mass);
}

// Neighbouring rotors turn in opposite directions.
HL_FN Vector3 rotor_torque(const State *s) {
    float front_left = rotor_thrust(s, 0), back_left = rotor_thrust(s, 1);
    float back_right = rotor_thrust(s, 2), front_right = rotor_thrust(s, 3);
    return vector(ARM * ((front_left + back_left) - (front_right + back_right)),
                  ARM * ((back_left + back_right) - (front_left + front_right)),
                  TWIST * ((front_left + back_right) - (back_left + front_right)));
}

// Semi-implicit Euler: rates first, and then the pose from the new rates.
HL_FN void advance(State *s, float seconds) {
    Vector3 w = s->spin, inertia = s->inertia;
    Vector3 momentum = vector(inertia.x * w.x, inertia.y * w.y, inertia.z * w.z);
    Vector3 torque = plus(rotor_torque(s), -1.0f, cross(w, momentum));
    s->spin =
        plus(w, seconds, vector(torque.x / inertia.x, torque.y / inertia.y, torque.z / inertia.z));
    Vector3 acceleration = felt_acceleration(s);
    acceleration.z -= GRAVITY;
    s->velocity = plus(s->velocity, seconds, acceleration);
    s->position = plus(s->position, seconds, s->velocity);
    float squared = dot(s->spin, s->spin);
    if (squared > TOP_SPIN * TOP_SPIN) s->spin = scaled(s->spin, TOP_SPIN / sqrtf(squared));
    turn_body(s, scaled(s->spin, seconds));
}

HL_FN HlStep step(const Options *options, State *s, const HlAction *action, HlRng *rng) {
    (void)options, (void)rng;
    for (int32_t substep = 0; substep < SUBSTEPS; substep++) {
        for (int32_t i = 0; i < ROTORS; i++) {
            float command = 0.5f + 0.5f * hl_clamp(action[i].value, -1.0f, 1.0f);
            s->rotors[i] += s->response * (command - s->rotors[i]);
        }
        advance(s, STEP_SECONDS / SUBSTEPS);
    }
    if (has_crashed(s)) return hl_step(0.0f, true);

    // A slope that leads in from afar and a peak that asks for precision, both shrunk by spinning.
    // The reward is never negative, so crashing is no way out.
    float distance = target_distance(s);
    float nearness = 0.5f * (1.0f - distance / RANGE) + 0.5f * hl_exp(-3.0f * distance);
    return hl_step(nearness / (1.0f + 0.02f * dot(s->spin, s->spin)), false);
}

HL_FN void put_vector(float *out, Vector3 v, float unit) {
    out[0] = v.x / unit;
    out[1] = v.y / unit;
    out[2] = v.z / unit;
}

// Everything is in the body's frame, so the policy need not learn that heading does not matter.
HL_FN void observe(const Options *options, const State *s, float *observation) {
    (void)options;
    put_vector(observation, to_body(s, to_target(s)), 1.0f);
    put_vector(observation + 3, to_body(s, s->velocity), 2.0f);
    put_vector(observation + 6, to_body(s, vector(0.0f, 0.0f, 1.0f)), 1.0f);
    put_vector(observation + 9, s->spin, 4.0f);
    put_vector(observation + 12, to_body(s, felt_acceleration(s)), GRAVITY);
    for (int32_t i = 0; i < ROTORS; i++) observation[15 + i] = 2.0f * s->rotors[i] - 1.0f;
}

HL_FN void statistics(const Options *options, const State *s, float *values) {
    (void)options;
    values[0] = target_distance(s);
    values[1] = has_crashed(s) ? 1.0f : 0.0f;
}

// A line between two points of the world, seen from the south and a little above.
HL_FN void draw_rod(const HlCanvas *canvas, Vector3 from, Vector3 to, float radius, HlColor color) {
    const Vector3 right = {50.0f, 14.0f, 0.0f}, down = {4.0f, -14.0f, -50.0f};
    const float x = 160.0f, y = 192.0f;
    hl_draw_line(canvas, x + dot(from, right), y + dot(from, down), x + dot(to, right),
                 y + dot(to, down), radius, color);
}

HL_FN Vector3 on_ground(Vector3 v) { return vector(v.x, v.y, 0.0f); }

HL_FN void draw(const Options *options, const State *s, const HlCanvas *canvas) {
    (void)options;
    const HlColor paper = 0xf7f5ef, faint = 0xdcd8cc, shade = 0xb0ab9c, ink = 0x22262e;
    const HlColor ember = 0xe2582b, sky = 0x4f7fd9, leaf = 0x58b060;
    hl_draw_clear(canvas, paper);
    for (int32_t i = -2; i <= 2; i++) {
        float at = (float)i;
        draw_rod(canvas, vector(at, -2.0f, 0.0f), vector(at, 2.0f, 0.0f), 0.6f, faint);
        draw_rod(canvas, vector(-2.0f, at, 0.0f), vector(2.0f, at, 0.0f), 0.6f, faint);
    }
    Vector3 target = vector(0.0f, 0.0f, TARGET_HEIGHT), origin = on_ground(target);
    draw_rod(canvas, origin, scaled(s->wind, 0.5f), 1.0f, sky);
    draw_rod(canvas, origin, target, 0.6f, faint);
    draw_rod(canvas, target, target, 7.0f, leaf);

    // The airframe is drawn four times its size: its shadow, then its arms and rotors.
    for (int32_t layer = 0; layer < 2; layer++) {
        for (int32_t i = 0; i < ROTORS; i++) {
            bool front = i == 0 || i == 3;
            Vector3 arm = vector(front ? ARM : -ARM, i < 2 ? ARM : -ARM, 0.0f);
            Vector3 tip = plus(s->position, 4.0f, to_world(s, arm));
            Vector3 hub = plus(tip, 0.07f, to_world(s, vector(0.0f, 0.0f, 1.0f)));
            Vector3 blade = to_world(s, vector(0.13f, 0.0f, 0.0f));
            if (layer == 0) {
                draw_rod(canvas, on_ground(s->position), on_ground(tip), 1.2f, shade);
                continue;
            }
            draw_rod(canvas, s->position, tip, 1.3f, ink);
            draw_rod(canvas, tip, hub, 1.3f, ink);
            draw_rod(canvas, plus(hub, -1.0f, blade), plus(hub, 1.0f, blade), 1.3f,
                     front ? ember : sky);
        }
    }
    draw_rod(canvas, s->position, s->position, 3.5f, ink);
}
