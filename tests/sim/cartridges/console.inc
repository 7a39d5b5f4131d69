; The registers that the test cartridges use, and what they all share.
        processor 6502

VSYNC   = $00
VBLANK  = $01
WSYNC   = $02
NUSIZ0  = $04
NUSIZ1  = $05
COLUP0  = $06
COLUP1  = $07
COLUBK  = $09
RESP0   = $10
GRP0    = $1b
GRP1    = $1c
HMP0    = $20
HMOVE   = $2a
INPT0   = $08
INPT1   = $09
INPT4   = $0c
SWCHA   = $280
SWCHB   = $282
INTIM   = $284
TIM64T  = $296

; Three lines of vertical sync. The frame ends with the last instruction.
        mac sync
        lda #2
        sta WSYNC
        sta VSYNC
        sta WSYNC
        sta WSYNC
        sta WSYNC
        lda #0
        sta VSYNC
        endm

; Ends a 4 KB cartridge that begins at `start`.
        mac vectors
        org $fffc
        .word start, start
        endm
