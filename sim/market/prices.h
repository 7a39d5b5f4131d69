// A file of price bars, as exchanges and spreadsheets save one. docs/price-files.md has the rules.
#ifndef SIM_MARKET_PRICES_H
#define SIM_MARKET_PRICES_H

#include <stdint.h>

#include "base/error.h"

typedef struct {
    int64_t time; // milliseconds since 1970, UTC
    double open, high, low, close;
    double volume;       // in the asset
    double quote_volume; // in currency; volume x close where the file has none
} Bar;

typedef struct {
    Bar *bars; // oldest first, at distinct times
    int64_t count;
    Error warning; // for the user, unless its kind is ERROR_NONE
} Prices;

// The options that settle what a file leaves open. Each is NULL where it is not given.
typedef struct {
    const char *columns;     // names, separated by commas, such as "date,time,open,high,low,close,-"
    const char *date_format; // such as "dmy" or "%d/%m/%Y %H:%M"
    const char *prefix;      // that messages put before those options' names, such as "env_kwargs."
} PriceFormat;

// A failure names the file, and where it applies the line and the column.
bool prices_read(Prices *prices, const char *path, PriceFormat format, Error *error);
void prices_release(Prices *prices);

typedef struct {
    char text[32];
} TimeText;

// ISO 8601 in UTC, with milliseconds only if there are any: 2019-05-17T01:00:00Z.
TimeText prices_time_text(int64_t time);

#endif
