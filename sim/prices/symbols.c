// A file may hold several assets, of which the option `symbol` picks one.
#include <fnmatch.h>
#include <string.h>

#include "base/common.h"
#include "sim/prices/file.h"

bool price_symbol_is_other(PriceFile *file) {
    const char *cell = price_cell(file, ROLE_SYMBOL), *wanted = file->format.symbol;
    Symbols *seen = &file->symbols;
    if (!cell[0]) return seen->is_other; // a pivot table names each asset once
    CellText name = cell_shown(cell);
    int i = 0;
    while (i < seen->count && strcasecmp(seen->names[i].text, name.text) != 0) i++;
    seen->recurs |= i < seen->latest;
    seen->latest = i;
    if (i == seen->count && i < COUNT_OF(seen->names)) seen->names[seen->count++] = name;
    return seen->is_other =
               wanted ? fnmatch(wanted, cell, FNM_CASEFOLD) != 0 : i > 0 && !seen->guessed;
}

bool price_symbols_check(PriceFile *file, int64_t bars, Error *error) {
    const Symbols *seen = &file->symbols;
    const char *wanted = file->format.symbol, *prefix = file->format.prefix;
    if (seen->guessed && seen->recurs && !wanted) {
        file->layout->columns[ROLE_SYMBOL] = (PriceColumn){0};
        return true;
    }
    if (wanted ? bars > 0 && seen->count > 0 : seen->count < 2) return true;
    if (seen->count == 0) {
        error_set(error, ERROR_INPUT, "%ssymbol is given, and no column holds symbols", prefix);
        return price_fail_columns(file, error);
    }
    char list[sizeof seen->names + 32], *end = list;
    for (int i = 0; i < seen->count; i++)
        end += sprintf(end, "%s%s", i ? ", " : "",
                       i + 1 < COUNT_OF(seen->names) ? seen->names[i].text : "and more");
    const PriceColumn *column = &file->layout->columns[ROLE_SYMBOL];
    if (wanted) error_set(error, ERROR_INPUT, "no bar is of '%s'", cell_shown(wanted).text);
    else error_set(error, ERROR_INPUT, "those are several assets");
    Error cause = *error;
    return FAIL_INPUT(
        error, "%s: column %d (%s) holds %s; %s, so pick one, as in %ssymbol=%s, or all with '*'",
        file->lines.name, column->number, column->heading[0] ? column->heading : "symbol", list,
        cause.message, prefix, seen->names[0].text);
}
