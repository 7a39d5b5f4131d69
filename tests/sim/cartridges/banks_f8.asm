; The F8 scheme.
BANKS   = 2
FIRST   = $1ff8
SUPERCHIP = 0
        include "whole_banks.inc"
