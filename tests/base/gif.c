// Files are played back with giflib's decoder.
#include "base/gif.h"

#include <gif_lib.h>

#include "tests/base/support.h"

enum { WIDTH = 37, HEIGHT = 23, PIXELS = WIDTH * HEIGHT, FRAME = 3 * PIXELS, MOST_FRAMES = 30 };

typedef struct {
    int count, centiseconds;
    bool loops;
    uint8_t frames[MOST_FRAMES][FRAME];
} Animation;

static void paint(uint8_t *screen, const SavedImage *image) {
    const GifImageDesc *box = &image->ImageDesc;
    for (int y = 0; y < box->Height; y++)
        for (int x = 0; x < box->Width; x++)
            memcpy(screen + 3 * ((box->Top + y) * WIDTH + box->Left + x),
                   &box->ColorMap->Colors[image->RasterBits[y * box->Width + x]], 3);
}

// A file that cannot be played has no frames.
static Animation *play(Test *t, const char *path) {
    Animation *animation = test_allocate(t, sizeof *animation);
    GifFileType *gif = DGifOpenFileName(path, NULL);
    if (!gif) return animation;
    if (DGifSlurp(gif) == GIF_OK && gif->SWidth == WIDTH && gif->SHeight == HEIGHT)
        animation->count = MIN(gif->ImageCount, MOST_FRAMES);
    for (int i = 0; i < animation->count; i++) {
        GraphicsControlBlock control;
        DGifSavedExtensionToGCB(gif, i, &control);
        animation->centiseconds += control.DelayTime;
        if (i > 0 && control.DisposalMode == DISPOSE_DO_NOT)
            memcpy(animation->frames[i], animation->frames[i - 1], FRAME);
        paint(animation->frames[i], &gif->SavedImages[i]);
    }
    DGifCloseFile(gif, NULL);
    Contents file = get_file(t, path);
    animation->loops = memmem(file.data, file.size, "NETSCAPE2.0\3\1\0\0", 15);
    return animation;
}

static bool record(Test *t, const char *path, const Animation *animation, int frames_per_second) {
    Gif *gif = gif_open(path, WIDTH, HEIGHT, frames_per_second, &t->error);
    bool ok = gif;
    for (int i = 0; ok && i < animation->count; i++)
        ok = gif_add_frame(gif, animation->frames[i], &t->error);
    if (ok) return gif_finish(gif, &t->error);
    gif_abandon(gif);
    return false;
}

// The first frame has every one of the colours. Each later one repaints a random run of pixels,
// which for every fifth is empty.
static Animation *make_animation(Test *t, int colours) {
    Animation *animation = test_allocate(t, sizeof *animation);
    HlRng rng = hl_rng(3, 0, colours, 0);
    animation->count = MOST_FRAMES;
    for (int i = 0; i < animation->count; i++) {
        int start = i > 0 ? hl_rng_below(&rng, PIXELS) : 0;
        int end = i == 0 ? PIXELS : i % 5 == 0 ? start : start + hl_rng_below(&rng, 90);
        if (i > 0) memcpy(animation->frames[i], animation->frames[i - 1], FRAME);
        for (int pixel = start; pixel < MIN(end, PIXELS); pixel++) {
            uint32_t colour = 0x9e3779u * (i > 0 ? hl_rng_below(&rng, colours) : pixel % colours);
            memcpy(animation->frames[i] + 3 * pixel, &colour, 3);
        }
    }
    return animation;
}

TEST(up_to_256_colours_play_back_exactly) {
    static const int counts[] = {1, 2, 3, 17, 256};
    const char *path = place(t, "film.gif");
    for (int i = 0; i < COUNT_OF(counts); i++) {
        const Animation *animation = make_animation(t, counts[i]);
        CHECK_OK(record(t, path, animation, 25));
        const Animation *played = play(t, path);
        CHECK(played->count == animation->count && played->loops);
        CHECK_THAT(memcmp(played->frames, animation->frames, sizeof animation->frames) == 0, "%d",
                   counts[i]);
    }
}

// Six levels are 51 apart.
TEST(more_colours_play_back_within_half_a_level) {
    const char *path = place(t, "film.gif");
    const Animation *animation = make_animation(t, 257);
    CHECK_OK(record(t, path, animation, 25));
    const Animation *played = play(t, path);
    CHECK(played->count == animation->count);
    for (int i = 0; i < animation->count; i++)
        for (int j = 0; j < FRAME; j++)
            CHECK_NEAR(played->frames[i][j], animation->frames[i][j], 25);
}

TEST(the_rate_is_kept_up_to_what_browsers_show) {
    static const int rates[][2] = {{1, 3000}, {15, 200}, {30, 100}, {50, 60}, {60, 60}};
    const char *path = place(t, "film.gif");
    for (int i = 0; i < COUNT_OF(rates); i++) {
        CHECK_OK(record(t, path, make_animation(t, 2), rates[i][0]));
        CHECK_NEAR(play(t, path)->centiseconds, rates[i][1], 0);
    }
}

static bool save(Test *t, const char *path) { return record(t, path, make_animation(t, 256), 25); }

TEST(an_unfinished_gif_leaves_the_old_file) {
    const char *path = put_file(t, "film.gif", "old", 3);
    CHECK(fails_past(t, 2000, false, path, save));
    gif_abandon(gif_open(path, WIDTH, HEIGHT, 25, &t->error));
    CHECK(!record(t, path, test_allocate(t, sizeof(Animation)), 25));
    CHECK(strstr(t->error.message, "it has no frames"));
    CHECK_TEXT(get_file(t, path).data, "old");
    CHECK(count_files(t) == 1);
}

TEST(impossible_gifs_are_bad_input) {
    const char *path = place(t, "film.gif");
    CHECK_REFUSED(gif_open(path, 0, 5, 25, &t->error), "cannot be 0 by 5 pixels");
    CHECK_REFUSED(gif_open(path, 5, 65536, 25, &t->error), "cannot be 5 by 65536 pixels");
    CHECK_REFUSED(gif_open(path, 5, 5, 0, &t->error), "at 0 frames a second");
    CHECK_REFUSED(gif_open(place(t, "absent/film.gif"), 5, 5, 25, &t->error), "absent/film.gif");
    CHECK(count_files(t) == 0);
}
