// The rules' forms on RAM made by hand, and the soundness of the table of games.
#include "sim/envs/atari/games.h"
#include "sim/envs/atari/notation.h"
#include "tests/support/harness.h"

typedef struct {
    const Rules *rules;
    Tally tally;
    uint8_t ram[128];
} Match;

static Match match_start(const Rules *rules) {
    Match m = {.rules = rules};
    rules_start(rules, &m.tally);
    return m;
}

static void put(Match *m, int address, int byte) { m->ram[address - 0x80] = (uint8_t)byte; }

// The reward of a frame that changes one byte.
static int32_t frame(Match *m, int address, int byte) {
    put(m, address, byte);
    return rules_reward(m->rules, &m->tally, m->ram);
}

static int32_t lives_after(Match *m, int address, int byte) {
    frame(m, address, byte);
    return m->tally.lives;
}

static bool over_after(Match *m, int address, int byte) {
    frame(m, address, byte);
    return m->tally.over;
}

static int32_t spell(Reading reading, int byte) {
    Rules rules = {SCORE({reading, 1})};
    Match m = match_start(&rules);
    return frame(&m, reading.address, byte);
}

TEST(rules_of_zeros_give_no_reward_no_lives_and_no_end) {
    Rules rules = {0};
    Match m = match_start(&rules);
    for (int byte = 0; byte < 256; byte++) {
        memset(m.ram, byte, sizeof m.ram);
        CHECK(frame(&m, 0x80, byte) == 0 && m.tally.lives == 0 && !m.tally.over);
    }
}

TEST(starting_sets_every_byte_of_a_tally) {
    Tally dirty, clean;
    memset(&dirty, 0xff, sizeof dirty);
    memset(&clean, 0, sizeof clean);
    Rules rules = {.first_score = 2000, .first_lives = 3};
    rules_start(&rules, &dirty);
    rules_start(&rules, &clean);
    CHECK(memcmp(&dirty, &clean, sizeof dirty) == 0);
    CHECK(clean.score == 2000 && clean.lives == 3 && !clean.over);
}

TEST(bytes_spell_numbers) {
    for (int n = 0; n < 100; n++) CHECK(spell((Reading)DECIMAL(0xff), n / 10 * 16 + n % 10) == n);
    CHECK(spell((Reading)BYTE(0x80), 200) == 200);
    CHECK(spell((Reading)BITS(0x90, 0x70), 0xdf) == 5);
    CHECK(spell((Reading)MARKS(0x90, 0x07), 0xfd) == 2);
    CHECK(spell((Reading)LOW_DIGIT(0x90), 0x3a) == 0 && spell((Reading)LOW_DIGIT(0x90), 0xa9) == 9);
    CHECK(spell((Reading)HIGH_DIGIT(0x90), 0xa3) == 0);
    CHECK(spell((Reading)HIGH_DIGIT(0x90), 0x9a) == 9);
    Reading glyph = {0x90, 0xff, SPELL_GLYPH, 0x80, 100},
            exact = {0x90, 0xff, SPELL_EXACT_GLYPH, 0, 0};
    CHECK(spell(glyph, 72) == 9 && spell(glyph, 73) == 9 && spell(glyph, 0x80) == 100);
    CHECK(spell(exact, 72) == 9 && spell(exact, 73) == 0 && spell(exact, 80) == 0);
}

TEST(the_reward_is_the_change_in_a_weighted_sum) {
    Rules rules = {SCORE({BYTE(0x80), 300}, {DECIMAL(0x81), -1}), .score_offset = -100,
                   .first_score = 50, .unscored = ALL(IS(BYTE(0x80), 0))};
    Match m = match_start(&rules);
    CHECK(frame(&m, 0x81, 0x25) == -50);
    CHECK(frame(&m, 0x80, 1) == 175);
    CHECK(frame(&m, 0x81, 0x19) == 6);
    CHECK(frame(&m, 0x81, 0x19) == 0);
}

TEST(a_score_that_starts_again_still_gains) {
    Rules rules = {SCORE4(0x80, 0x81, 10), .wrap = 100000};
    Match m = match_start(&rules);
    put(&m, 0x80, 0x99);
    CHECK(frame(&m, 0x81, 0x95) == 99950);
    put(&m, 0x80, 0);
    CHECK(frame(&m, 0x81, 0x15) == 200);
    CHECK(frame(&m, 0x81, 0x15) == 0);
}

TEST(rewards_can_be_limited_on_either_side) {
    Rules rules = {SCORE({BYTE(0x80), 1}), .paying = PAY_NO_LOSSES};
    Match m = match_start(&rules);
    CHECK(frame(&m, 0x80, 9) == 9 && frame(&m, 0x80, 2) == 0 && frame(&m, 0x80, 5) == 3);
    rules.paying = PAY_AT_MOST_ONE;
    CHECK(frame(&m, 0x80, 9) == 1 && frame(&m, 0x80, 2) == -7);
}

TEST(a_score_can_be_ignored_once_the_game_is_over) {
    Rules rules = {SCORE({BYTE(0x80), 1}), OVER(AT_LEAST(BYTE(0x80), 200))};
    Match m = match_start(&rules);
    CHECK(frame(&m, 0x80, 200) == 200);
    rules.paying = PAY_NOTHING_AT_END;
    m = match_start(&rules);
    CHECK(frame(&m, 0x80, 7) == 7 && frame(&m, 0x80, 200) == 0 && m.tally.score == 7);
}

TEST(a_game_ends_when_every_check_of_any_clause_passes) {
    Rules rules = {
        OVER_ANY(ALL(IS(LOW(0x80), 0), IS_NOT(BYTE(0x81), 0x84)), ALL(BETWEEN(BYTE(0x80), 6, 9)))};
    Match m = match_start(&rules);
    for (int a = 0; a < 256; a++)
        for (int b = 0; b < 256; b++) {
            put(&m, 0x80, a);
            CHECK(over_after(&m, 0x81, b) == ((a % 16 == 0 && b != 0x84) || (a >= 6 && a <= 9)));
        }
}

TEST(lives_and_endings_wait_for_the_start) {
    Rules rules = {LIVES(5, BYTE(0x80), 0), .started = ALL(IS(BYTE(0x80), 5)),
                   OVER(IS(BYTE(0x80), 0))};
    Match m = match_start(&rules);
    CHECK(lives_after(&m, 0x80, 6) == 5 && !over_after(&m, 0x80, 0));
    CHECK(lives_after(&m, 0x80, 5) == 5 && lives_after(&m, 0x80, 6) == 6);
    CHECK(over_after(&m, 0x80, 0));
}

TEST(hidden_lives_stay_or_start_again_or_fall_late) {
    static const struct {
        uint8_t counting;
        int32_t one_fewer, then_more;
    } cases[] = {{LIVES_SHOWN, 3, 3}, {LIVES_OR_FIRST, 6, 6}, {LIVES_LATE, 3, 5}};
    for (int i = 0; i < 3; i++) {
        Rules rules = {LIVES(6, BYTE(0x80), 1), .counting = cases[i].counting,
                       .hidden = ALL(IS(BYTE(0x81), 1)), OVER(IS(BYTE(0x82), 1))};
        Match m = match_start(&rules);
        CHECK(lives_after(&m, 0x80, 2) == 3);
        put(&m, 0x81, 1);
        CHECK(lives_after(&m, 0x80, 1) == cases[i].one_fewer);
        CHECK(lives_after(&m, 0x80, 4) == cases[i].then_more);
        put(&m, 0x81, 0);
        CHECK(lives_after(&m, 0x80, 3) == 4);
        CHECK(lives_after(&m, 0x82, 1) == 0);
    }
}

TEST(qbert_counts_its_lives_and_ends_when_they_come_back) {
    Match m = match_start(&game_by_name("qbert")->rules);
    CHECK(lives_after(&m, 0x88, 2) == 4 && !m.tally.over);
    CHECK(lives_after(&m, 0x88, 1) == 3 && lives_after(&m, 0x88, 1) == 3);
    CHECK(lives_after(&m, 0x88, 0) == 2 && lives_after(&m, 0x88, 0xff) == 1);
    CHECK(lives_after(&m, 0x88, 2) == 0 && m.tally.over);
}

TEST(a_game_of_tennis_is_worth_one_point) {
    Match m = match_start(&game_by_name("tennis")->rules);
    for (int point = 1; point <= 3; point++) CHECK(frame(&m, 0xc5, point) == 1);
    put(&m, 0xc5, 0);
    CHECK(frame(&m, 0xc7, 1) == 1);
    for (int point = 1; point <= 3; point++) CHECK(frame(&m, 0xc6, point) == -1);
    put(&m, 0xc6, 0);
    CHECK(frame(&m, 0xc8, 1) == -1);
    for (int ours = 0; ours <= 7; ours++)
        for (int theirs = 0; theirs <= 7; theirs++) {
            int most = ours > theirs ? ours : theirs, lead = 2 * most - ours - theirs;
            put(&m, 0xc7, ours);
            CHECK(over_after(&m, 0xc8, theirs) == (most == 7 || (most == 6 && lead >= 2)));
        }
}

TEST(simple_rules_read_a_decimal_score_lives_and_a_flag) {
    const int32_t addresses[RULES_SIMPLE_BYTES] = {0xff, 0x80, 0x91, 0x90};
    Rules rules = rules_simple(addresses, RULES_SIMPLE_BYTES, 0xa0, 0xa1);
    Match m = match_start(&rules);
    CHECK(frame(&m, 0x90, 0x78) == 78 && frame(&m, 0x91, 0x56) == 5600);
    CHECK(frame(&m, 0x80, 0x34) == 340000 && frame(&m, 0xff, 0x12) == 12000000);
    CHECK(lives_after(&m, 0xa0, 200) == 200 && !m.tally.over);
    CHECK(over_after(&m, 0xa1, 1) && over_after(&m, 0xa1, 255));

    rules = rules_simple(NULL, 0, 0, 0);
    m = match_start(&rules);
    CHECK(frame(&m, 0x80, 9) == 0 && m.tally.lives == 0 && !m.tally.over);
}

TEST(each_of_the_57_games_is_found_by_name_title_and_checksum) {
    int count = 0;
    for (const Game *game = atari_games; game->name; game++, count++) {
        CHECK(count == 0 || strcmp(game[-1].name, game->name) < 0);
        CHECK(game_by_name(game->name) == game && game_by_name(game->title) == game);
        CHECK(game_by_checksum(game->checksum, game->size) == game);
        CHECK(!game_by_checksum(game->checksum, game->size + 1));
    }
    CHECK(count == 57);
    CHECK(game_by_name("SPACE_inVaders_") == game_by_name("space_invaders"));
    CHECK(!game_by_name("") && !game_by_name("pon") && !game_by_name("pongs"));
    CHECK(!game_by_checksum(0, 0));
}

TEST(every_game_is_playable) {
    static const uint32_t sizes[] = {[BANKING_NONE] = 4096,
                                     [BANKING_F8] = 8192,
                                     [BANKING_F6] = 16384,
                                     [BANKING_E0] = 8192,
                                     [BANKING_FE] = 8192};
    for (const Game *game = atari_games; game->name; game++) {
        const char *name = game->name;
        CHECK_THAT(game->size == sizes[game->banking] || (game->size == 2048 && !game->banking),
                   "%s's size does not suit its banks", name);
        CHECK_THAT((game->actions & 1u << INPUT_NOOP) && game->actions > 1 &&
                       game->actions >> GAME_ACTIONS == 0 && !(game->actions & game->ignored),
                   "%s's actions are unsound", name);
        CHECK_THAT(game->rules.score[0].reading.address >= 0x80 &&
                       game->rules.over[0].all[0].reading.address,
                   "%s has no score or no end", name);
        for (int i = 0; i < GAME_PRESSES; i++) {
            const Press *press = &game->presses[i];
            CHECK_THAT((press->repeat == PRESS_ONCE) ==
                           (press->until.all[0].reading.address < 0x80),
                       "%s's press %d could never stop", name, i);
        }
    }
}
