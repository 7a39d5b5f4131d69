; The E0 scheme. Puts slices n, n + 1 and n + 2 in the three windows, and leaves their marks,
; $a0 + their number, at $80 + n, $88 + n and $90 + n.
        include "console.inc"

number  set 0
        repeat 8
        org number * $400
        .byte $a0 + number
number  set number + 1
        repend

        rorg $fc01
start
number  set 0
        repeat 8
        lda $1fe0 + number
        sta $1fe8 + [number + 1] % 8
        bit $1ff0 + [number + 2] % 8
        lda $f000
        sta $80 + number
        lda $f400
        sta $88 + number
        lda $f800
        sta $90 + number
number  set number + 1
        repend
frame   sync
        jmp frame

        org $1ffc
        rorg $fffc
        .word start, start
