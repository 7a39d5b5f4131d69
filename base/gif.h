// Writes an animated GIF that loops. The file appears, whole, only when it is finished.
#ifndef BASE_GIF_H
#define BASE_GIF_H

#include <stdint.h>

#include "base/error.h"

typedef struct Gif Gif;

// A path that cannot be created is bad input.
Gif *gif_open(const char *path, int width, int height, int frames_per_second, Error *error);
// pixels is [height][width][3]. A frame with up to 256 colours keeps them exactly.
bool gif_add_frame(Gif *gif, const uint8_t *pixels, Error *error);
// Each of these frees the Gif.
bool gif_finish(Gif *gif, Error *error);
void gif_abandon(Gif *gif); // takes NULL

#endif
