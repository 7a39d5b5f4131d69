// Text files that the build puts into the binary; see cmake/Embed.cmake.
#ifndef BASE_EMBEDDED_H
#define BASE_EMBEDDED_H

#include <string.h>

// A table of these ends with zeros.
typedef struct {
    const char *path, *text;
} Embedded;

// NULL if there is none.
static inline const char *embedded_text(const Embedded *table, const char *path) {
    while (table->path && strcmp(table->path, path) != 0) table++;
    return table->text;
}

#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection");        \
    extern const char name[] __attribute__((visibility("hidden")));

#endif
