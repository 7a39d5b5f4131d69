// The stages by which prices.c reads a file, in their order.
#ifndef SIM_PRICES_FILE_H
#define SIM_PRICES_FILE_H

#include "base/table.h"
#include "sim/prices/cells.h"
#include "sim/prices/prices.h"

// Far past any market, and within what a float holds.
#define SMALLEST_PRICE 1e-30
#define LARGEST_NUMBER 1e30

typedef enum { SPLITS_ADJUST, SPLITS_MARKED, SPLITS_RAW, SPLITS_NOT_GIVEN } SplitRule;

typedef struct {
    int64_t time;
    double close; // adjusted; 0 where the row has none
    double split; // as it is marked; 1 where none is
} Adjustment;

typedef struct {
    CellText names[9]; // the first that the file has
    int count, latest;
    bool guessed;  // no heading says that the column holds symbols
    bool recurs;   // a name has come back after another, as a signal such as BUY does
    bool is_other; // the latest row is not of the asset that is read
} Symbols;

typedef struct {
    PriceFormat format; // its prefix is never NULL
    PriceLayout *layout;

    char *text;
    LineReader lines;
    size_t preamble_bytes;               // before the first row of values
    int64_t first_line;                  // of that row
    TableRow header, first, second, row; // any that the file lacks has no cells

    bool prices_guessed;  // by their places
    bool volumes_guessed; // which of two is in the asset
    bool volumes_tied;    // their names favour neither

    DateSpelling dates;
    int clock_width;      // for cell_clock
    int first_year, year; // for cell_moment: at the first row, and that of the latest bar
    bool short_years;

    SplitRule splits;
    Adjustment *adjustments; // one for each bar, or NULL without a column for either
    Symbols symbols;
} PriceFile;

// table.c finds the separator, the header and the first row of values.
bool price_file_open(PriceFile *file, const char *path, Error *error);
void price_file_close(PriceFile *file);
ReadResult price_file_next(PriceFile *file, Error *error); // into `row`
// Whether the latest row has neither a number nor a time, and whether it stands in the preamble
// too.
bool price_row_is_text(const PriceFile *file);
bool price_row_repeats_preamble(const PriceFile *file);

// Only empty cells at the end may be added or lost.
static inline bool price_row_fits(const TableRow *row, const TableRow *model) {
    return row->filled <= model->count && row->count >= model->filled;
}

static inline bool price_has(const PriceFile *file, PriceRole role) {
    return file->layout->columns[role].number > 0;
}

// The latest row's cell, or "" where it has none.
static inline const char *price_cell(const PriceFile *file, PriceRole role) {
    int number = file->layout->columns[role].number;
    return number > 0 && number <= file->row.count ? file->row.cells[number - 1] : "";
}

// Always false: puts the file, the latest line and the role's column before the message.
bool price_fail_at(const PriceFile *file, PriceRole role, Error *error);

// columns.c gives each role its column.
bool price_columns_find(PriceFile *file, Error *error);
bool price_name_is_known(const char *heading);
// Always false: puts the file before the message, and how to use `columns` after it.
bool price_fail_columns(const PriceFile *file, Error *error);

// spelling.c settles the decimal mark and the spelling of dates.
const char *date_spelling_name(DateSpelling spelling); // as `date_format` has it
bool price_spelling_find(PriceFile *file, Error *error);

// guesses.c holds the columns that were guessed against the sorted bars, and mends both.
bool price_guesses_check(PriceFile *file, Prices *prices, Error *error);

// symbols.c notes the latest row's symbol, and in the end refuses a mixture.
bool price_symbol_is_other(PriceFile *file);
bool price_symbols_check(PriceFile *file, int64_t bars, Error *error);

bool price_order_sort(PriceFile *file, Prices *prices, Error *error);         // order.c
bool price_splits_apply(const PriceFile *file, Prices *prices, Error *error); // splits.c
void price_warn(Prices *prices, const char *format, ...) PRINTF_LIKE(2);      // prices.c

static inline double *bar_value(Bar *bar, PriceRole role) {
    double *values[] = {&bar->open,  &bar->high,   &bar->low,
                        &bar->close, &bar->volume, &bar->quote_volume};
    return values[role - ROLE_OPEN];
}

static inline bool bar_is_consistent(const Bar *bar) {
    return bar->low <= bar->open && bar->open <= bar->high && bar->low <= bar->close &&
           bar->close <= bar->high;
}

#endif
