#!/usr/bin/env bash
# `data` prints a file of prices as it was understood.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

hotloop() { "$program" "$@"; } # it takes no device

shows 'the bars go to standard output, and how they were read to standard error'
printf '%s\r\n' 'Gold, hourly' 'DATUM;Zeit;Eröffnung;Hoch;Tief;Schluss;Volumen' \
    '13.02.2024;06:00;1.003,25;1.004;1.003;1.003,5;0' \
    '13.02.2024;02:00;1.002;1.003,5;1.001;1.003;7' ';;;;;;' \
    '13.02.2024;01:00;1.000,5;1.002,75;999,9;1.002;0,30000000000000004' \
    '13.02.2024;01:00;1.000,5;1.002,75;999,9;1.002;0,30000000000000004' \
    '13.02.2024;00:00;999;1.001;998;1.000,5;12.500' >gold.csv
exits 0 hotloop data gold.csv
equal "$(<"$out")" 'time,open,high,low,close,volume
2024-02-13T00:00:00Z,999,1001,998,1000.5,12500
2024-02-13T01:00:00Z,1000.5,1002.75,999.9,1002,0.30000000000000004
2024-02-13T02:00:00Z,1002,1003.5,1001,1003,7
2024-02-13T06:00:00Z,1003.25,1004,1003,1003.5,0'
has "$err" "dmy: '13.02.2024 06:00' is 2024-02-13T06:00:00Z"
has "$err" 'column 6 (Schluss)'
has "$err" '1, the longest 4 hours after 2024-02-13T02:00:00Z'
cp "$out" clean.csv

echo 'its output is read back the same, from a pipe, in any time zone'
TZ=EST5EDT exits 0 hotloop data - < <(cat clean.csv)
cmp "$out" clean.csv

echo 'the JSON has the same findings'
exits 0 hotloop data gold.csv --json
holds '[.separator, .decimal, .date_format, .header_line, .order] ==
    ["semicolon", "comma", "dmy", 2, "newest first"]'
holds '.columns.time == {column: 2, heading: "Zeit"} and .columns.quote_volume == null'
holds '[.bars, .interval_seconds, .gaps, .longest_gap_seconds, .zero_volume_bars, .duplicates] ==
    [4, 3600, 1, 14400, 1, 1]'
holds '.first == .head[0].time and .last == .tail[2].time and .head[2].quote_volume == 7021'

shows 'a summary leaves out the middle'
for day in 1 2 3 4 5 6 7 8; do echo "2024-03-0$day,10,12,9,11,$day"; done >days.csv
exits 0 hotloop data days.csv --summary
has "$out" $'11,3\n...\n2024-03-06'
has "$out" 'interval     1 day'
head -n 1 days.csv >one.csv
exits 0 hotloop data one.csv --json
holds '.bars == 1 and .interval_seconds == null and .header_line == null'

shows 'what is ambiguous names its option, which settles it'
printf '%s\n' 'When;A;B' '01/02/2024;5;1.250' '01/03/2024;6;1.125' >odd.csv
refused 'columns=date,' data odd.csv
refused 'date_format=dmy or mdy' data odd.csv columns=date,-,close
refused 'decimal=point or decimal=comma' data odd.csv columns=date,-,close date_format=%m/%d/%Y
exits 0 hotloop data odd.csv 'columns=[date, -, close]' env_kwargs.date_format=mdy decimal=comma
has "$out" 2024-01-03T00:00:00Z,1125,1125,1125,1125,0
has "$err" 'warning: odd.csv: it has only closes'
refused "did you mean 'date_format'?" data odd.csv dateformat=dmy

shows 'symbol and splits'
printf '%s\n' Date,Code,Close 2024-01-0{1,2,3},007,90 2024-01-04,007,30 2024-01-04,008,5 >two.csv
refused 'column 2 (Code) holds 007, 008' data two.csv
refused 'at 2024-01-04T00:00:00Z the price jumps from 90 to 30' data two.csv symbol=007
exits 0 hotloop data two.csv symbol=007 splits=adjust --json
holds '.bars == 4 and .head[0].close == 30 and .columns.symbol.column == 2'

shows 'a refusal prints no bars'
printf '%s\n' Date,Open,High,Low,Close 2024-01-02,1,2,1,2 2024-01-03,1,2,0,2 >zero.csv
refused "zero.csv: line 3, column 4 (Low): '0' is a price at or below zero" data zero.csv
empty "$(<"$out")"
refused 'cannot read none.csv' data none.csv
