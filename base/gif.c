#include "base/gif.h"

#include <gif_lib.h>
#include <stdlib.h>

#include "base/common.h"
#include "base/file.h"

enum { MOST_COLOURS = 256, SLOT_BITS = 10, SLOTS = 1 << SLOT_BITS, LONGEST_SIDE = 65535 };
enum { SHORTEST_DELAY = 2 }; // centiseconds; browsers slow anything shorter down to 10

typedef uint32_t Colour; // 0xRRGGBB, or NOT_DRAWN
#define NOT_DRAWN UINT32_MAX

struct Gif {
    Replacement file;
    GifFileType *encoder;
    int width, height, frames_per_second;
    int64_t frames;
    Colour *shown, *next; // [height][width]: what a viewer has now, and after this frame
    GifPixelType *row;    // [width]
};

typedef struct {
    int left, top, right, bottom; // inclusive
} Rectangle;

typedef struct {
    int count;
    GifColorType colours[MOST_COLOURS];
    struct {
        Colour colour;
        int position; // from 1; 0 marks a free slot
    } slots[SLOTS];
} Palette;

// Adds the colour if it is new. Returns -1 if there is no room for it.
static int palette_index(Palette *palette, Colour colour) {
    uint32_t slot = colour * 2654435761u >> (32 - SLOT_BITS);
    while (palette->slots[slot].position && palette->slots[slot].colour != colour)
        slot = (slot + 1) % SLOTS;
    if (!palette->slots[slot].position && palette->count < MOST_COLOURS) {
        palette->colours[palette->count++] =
            (GifColorType){colour >> 16, colour >> 8 & 255, colour & 255};
        palette->slots[slot].colour = colour;
        palette->slots[slot].position = palette->count;
    }
    return palette->slots[slot].position - 1;
}

static Colour nearest_level(int value, int levels) {
    int steps = levels - 1, level = (value * steps + 127) / 255;
    return (level * 255 + steps / 2) / steps;
}

// A frame with too many colours gets the nearest of 6 reds, 7 greens and 6 blues.
static void choose_colours(Gif *gif, const uint8_t *pixels) {
    size_t count = (size_t)gif->width * gif->height;
    Palette palette = {0};
    bool fits = true;
    for (size_t i = 0; fits && i < count; i++) {
        const uint8_t *rgb = pixels + 3 * i;
        gif->next[i] = (Colour)rgb[0] << 16 | rgb[1] << 8 | rgb[2];
        fits = palette_index(&palette, gif->next[i]) >= 0;
    }
    for (size_t i = 0; !fits && i < count; i++) {
        const uint8_t *rgb = pixels + 3 * i;
        gif->next[i] = nearest_level(rgb[0], 6) << 16 | nearest_level(rgb[1], 7) << 8 |
                       nearest_level(rgb[2], 6);
    }
}

// One pixel if nothing changed, as a frame cannot be empty.
static Rectangle changed_rectangle(const Gif *gif) {
    Rectangle box = {gif->width, gif->height, -1, -1};
    size_t i = 0;
    for (int y = 0; y < gif->height; y++)
        for (int x = 0; x < gif->width; x++, i++)
            if (gif->next[i] != gif->shown[i])
                box = (Rectangle){MIN(box.left, x), MIN(box.top, y), MAX(box.right, x), y};
    return box.right < 0 ? (Rectangle){0} : box;
}

// Rounding each frame's start, not its length, keeps the rate right on average.
static int next_delay(const Gif *gif) {
    int64_t rate = gif->frames_per_second, start = 100 * gif->frames + rate / 2;
    return MAX(SHORTEST_DELAY, (int)((start + 100) / rate - start / rate));
}

static bool put_frame(Gif *gif, Rectangle box) {
    Palette palette = {0};
    int width = box.right - box.left + 1;
    const Colour *left_edge = gif->next + box.left;
    for (size_t y = box.top; y <= (size_t)box.bottom; y++)
        for (int x = 0; x < width; x++) palette_index(&palette, left_edge[y * gif->width + x]);
    int bits = GifBitSize(palette.count);
    ColorMapObject map = {1 << bits, bits, false, palette.colours};

    GifByteType control[4];
    EGifGCBToExtension(
        &(GraphicsControlBlock){DISPOSE_DO_NOT, false, next_delay(gif), NO_TRANSPARENT_COLOR},
        control);
    bool ok = EGifPutExtension(gif->encoder, GRAPHICS_EXT_FUNC_CODE, sizeof control, control) &&
              EGifPutImageDesc(gif->encoder, box.left, box.top, width, box.bottom - box.top + 1,
                               false, &map);
    for (size_t y = box.top; ok && y <= (size_t)box.bottom; y++) {
        for (int x = 0; x < width; x++)
            gif->row[x] = (GifPixelType)palette_index(&palette, left_edge[y * gif->width + x]);
        ok = EGifPutLine(gif->encoder, gif->row, width);
    }
    return ok;
}

static int write_bytes(GifFileType *encoder, const GifByteType *bytes, int count) {
    replacement_write(encoder->UserData, bytes, count); // which remembers a failure
    return count;
}

static bool put_opening(Gif *gif) {
    static const char application[] = "NETSCAPE2.0", loop_forever[] = {1, 0, 0};
    EGifSetGifVersion(gif->encoder, true);
    return EGifPutScreenDesc(gif->encoder, gif->width, gif->height, 8, 0, NULL) &&
           EGifPutExtensionLeader(gif->encoder, APPLICATION_EXT_FUNC_CODE) &&
           EGifPutExtensionBlock(gif->encoder, sizeof application - 1, application) &&
           EGifPutExtensionBlock(gif->encoder, sizeof loop_forever, loop_forever) &&
           EGifPutExtensionTrailer(gif->encoder);
}

static bool start(Gif *gif, const char *path, Error *error) {
    if (!replacement_open(&gif->file, path, error)) {
        error->kind = ERROR_INPUT;
        return false;
    }
    size_t bytes = sizeof(Colour) * gif->width * gif->height;
    gif->shown = malloc(bytes);
    gif->next = malloc(bytes);
    gif->row = malloc(gif->width);
    gif->encoder = EGifOpen(&gif->file, write_bytes, NULL);
    if (!gif->shown || !gif->next || !gif->row || !gif->encoder || !put_opening(gif))
        return FAIL_RUNTIME(error, "cannot write %s: out of memory", path);
    for (size_t i = 0; i < bytes / sizeof(Colour); i++) gif->shown[i] = NOT_DRAWN;
    return true;
}

Gif *gif_open(const char *path, int width, int height, int frames_per_second, Error *error) {
    if (MIN(width, height) < 1 || MAX(width, height) > LONGEST_SIDE || frames_per_second < 1) {
        error_set(error, ERROR_INPUT, "%s: a GIF cannot be %d by %d pixels at %d frames a second",
                  path, width, height, frames_per_second);
        return NULL;
    }
    Gif *gif = malloc(sizeof *gif);
    if (!gif) {
        error_set(error, ERROR_RUNTIME, "cannot write %s: out of memory", path);
        return NULL;
    }
    *gif = (Gif){.width = width, .height = height, .frames_per_second = frames_per_second};
    if (start(gif, path, error)) return gif;
    gif_abandon(gif);
    return NULL;
}

bool gif_add_frame(Gif *gif, const uint8_t *pixels, Error *error) {
    choose_colours(gif, pixels);
    if (!put_frame(gif, changed_rectangle(gif)))
        return FAIL_RUNTIME(error, "cannot write %s: %s", gif->file.target.text,
                            GifErrorString(gif->encoder->Error));
    Colour *spare = gif->shown;
    gif->shown = gif->next;
    gif->next = spare;
    gif->frames++;
    return replacement_check(&gif->file, error);
}

bool gif_finish(Gif *gif, Error *error) {
    EGifCloseFile(gif->encoder, NULL);
    gif->encoder = NULL;
    bool ok = gif->frames > 0
                  ? replacement_finish(&gif->file, false, error)
                  : FAIL_RUNTIME(error, "cannot write %s: it has no frames", gif->file.target.text);
    gif_abandon(gif);
    return ok;
}

void gif_abandon(Gif *gif) {
    if (!gif) return;
    if (gif->encoder) EGifCloseFile(gif->encoder, NULL);
    replacement_abandon(&gif->file);
    free(gif->shown);
    free(gif->next);
    free(gif->row);
    free(gif);
}
