; BANKS banks of 4 KB, whose hotspots begin at FIRST. Visits them all, by reads and writes in
; turn, and leaves each one's mark, $a0 + its number, at $80 + its number. With SUPERCHIP, each
; also writes its mark to the extra RAM, which is then copied to $90.
        include "console.inc"

        mac bank
        org {1} * $1000
        rorg $f000
        if SUPERCHIP
        ds 256, $ff
        else
        ds 128, 1
        ds 128, 2
        endif
        ldx #0
.visit  txa
        lsr
        bcs .write
        lda FIRST,x
        bcc .there
.write  sta FIRST,x
.there  lda #$a0 + {1}
        sta $80,x
        sta $f078,x
        inx
        cpx #BANKS
        bne .visit
        dex
.copy   lda $f0f8,x
        sta $90,x
        dex
        bpl .copy
.frame  sync
        jmp .frame
        org {1} * $1000 + $ffc
        rorg $fffc
        .word $f100, $f100
        endm

number  set 0
        repeat BANKS
        bank number
number  set number + 1
        repend
