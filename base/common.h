// Small macros for host and device code alike.
#ifndef BASE_COMMON_H
#define BASE_COMMON_H

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define DIVIDE_UP(a, b) (((a) + (b)-1) / (b))
#define ROUND_UP(a, b) (DIVIDE_UP(a, b) * (b))

// Both expand their arguments first.
#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define JOIN_EXPANDED(a, b) a##b
#define QUOTE(a) QUOTE_EXPANDED(a)
#define QUOTE_EXPANDED(a) #a

#endif
