; The FE scheme. Calls the second bank and returns. Each leaves its mark, $a0 + its number, at
; $80 + its number.
        include "console.inc"

        org 0
        rorg $f000
        .byte $a0
start   ldx #$ff
        txs
        jsr second
        lda $f000
        sta $80
frame   sync
        jmp frame
        org $ffc
        rorg $fffc
        .word start, start

        org $1000
        rorg $d000
        .byte $a1
second  lda $d000
        sta $81
        rts
        org $1ffc
        rorg $dffc
        .word start, start
