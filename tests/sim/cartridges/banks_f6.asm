; The F6 scheme.
BANKS   = 4
FIRST   = $1ff6
SUPERCHIP = 0
        include "whole_banks.inc"
