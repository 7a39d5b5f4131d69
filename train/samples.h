// The files of samples/, which the build puts into the binary.
#ifndef TRAIN_SAMPLES_H
#define TRAIN_SAMPLES_H

typedef struct {
    const char *name;
    const char *text; // YAML; its first line is a comment that says what it is
} Sample;

// Ends with zeros.
extern const Sample samples[];

#endif
