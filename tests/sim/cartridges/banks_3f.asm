; The 3F scheme. Calls into one bank, which switches to another under its own feet. That gives its
; mark, $a0 + its number, which is left at $80 + its number. The TIA is used at its mirror, $40.
        processor 6502

number  set 0
        repeat 3
        org number * $800
        stx $3f
        lda #$a0 + number
        rts
number  set number + 1
        repend

        org $1800
        rorg $f800
start   ldx #$ff
        txs
number  set 0
        repeat 3
        lda #[number + 1] % 3
        sta $3f
        ldx #number
        stx $42
        jsr $f000
        sta $80 + number
number  set number + 1
        repend
frame   lda #2
        sta $40
        sta $42
        sta $42
        lda #0
        sta $40
        jmp frame

        org $1ffc
        rorg $fffc
        .word start, start
