; The F4 scheme, with a Superchip.
BANKS   = 8
FIRST   = $1ff4
SUPERCHIP = 1
        include "whole_banks.inc"
