; Shows a plain picture, and jams in the 100th frame after the reset switch is let go.
        include "console.inc"

frames  = $80

        org $f000
start   lda #$84
        sta COLUBK
restart lda #0
        sta frames
frame   sync
        ldx #255
line    sta WSYNC
        dex
        bne line
        lda SWCHB
        lsr
        bcc restart
        inc frames
        lda frames
        cmp #100
        bne frame
        .byte $02

        vectors
