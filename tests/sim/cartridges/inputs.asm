; Every frame, copies the controls to the RAM, and counts the lines that two paddles take to charge.
        include "console.inc"

sticks  = $80
switches = $81
buttons = $82           ; two bytes
paddles = $84           ; two bytes

        org $f000
start   lda #$80
        sta VBLANK
        sync
        sta VBLANK
        sta paddles
        sta paddles + 1
        ldx #250
line    sta WSYNC
        bit INPT0
        bmi first
        inc paddles
first   bit INPT1
        bmi second
        inc paddles + 1
second  dex
        bne line
        lda SWCHA
        sta sticks
        lda SWCHB
        sta switches
        lda INPT4
        sta buttons
        lda INPT4 + 1
        sta buttons + 1
        jmp start

        vectors
