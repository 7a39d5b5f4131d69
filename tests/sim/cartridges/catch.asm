; Catch. The joystick moves a bat left and right, and a ball falls for 40 frames. A catch scores a
; point and a miss costs a life. The game ends with the third miss or the 99th point.
        include "console.inc"

score   = $80           ; two decimal digits
lives   = $81
over    = $82
bat     = $83           ; columns, from 0 to RIGHTMOST
ball    = $84
height  = $85           ; of the ball above the bat, in bands of 4 lines
random  = $86

RIGHTMOST = 128
WIDTH   = 16            ; of both
BANDS   = 40

        org $f000
start   cld
        ldx #0
        txa
clear   dex
        txs
        pha
        bne clear
        lda #5          ; double width
        sta NUSIZ0
        sta NUSIZ1
        lda #$0e
        sta COLUP0
        lda #$1c
        sta COLUP1
        sta random
        jsr begin

frame   sync
        lda #43
        sta TIM64T
        jsr play
        ldx #1
place   lda bat,x
        clc
        adc #8
        sec
        sta WSYNC
coarse  sbc #15
        bcs coarse
        eor #7
        asl
        asl
        asl
        asl
        sta HMP0,x
        sta RESP0,x
        dex
        bpl place
        sta WSYNC
        sta HMOVE
wait    lda INTIM
        bne wait
        sta WSYNC
        sta VBLANK

        ldy #BANDS + 4  ; the ball is 4 bands high, and the bat is bands 0 and -1
band    ldx #0
        tya
        clc
        sbc height
        cmp #4
        bcs empty
        dex
empty   sta WSYNC
        stx GRP1
        sta WSYNC
        sta WSYNC
        sta WSYNC
        dey
        bne band
        sta WSYNC
        sty GRP1
        dey
        sty GRP0
        ldx #8
        jsr lines
        stx GRP0
        lda #2
        sta VBLANK
        ldx #35
        jsr lines
        jmp frame

lines   sta WSYNC
        dex
        bne lines
        rts

play    lda random      ; a shift register of period 255
        lsr
        bcc stirred
        eor #$b8
stirred sta random
        lda SWCHB
        lsr
        bcc begin
        lda over
        bne done

        lda bat
        bit SWCHA
        bmi left
        cmp #RIGHTMOST
        bcs left
        adc #4
        bne moved
left    bit SWCHA
        bvs moved
        cmp #4
        bcc moved
        sbc #4
moved   sta bat

        dec height
        bne done
        sec
        sbc ball
        clc
        adc #WIDTH - 1
        cmp #2 * WIDTH - 1
        bcs missed
        sed
        lda score
        adc #1
        cld
        sta score
        cmp #$99
        bne serve
        beq finish
missed  dec lives
        bne serve
finish  inc over
done    rts

begin   lda #0
        sta score
        sta over
        lda #3
        sta lives
        lda #RIGHTMOST / 2
        sta bat
serve   lda random      ; the bat's column is mixed in, so that games differ
        asl
        adc bat
        eor random
        and #RIGHTMOST - 1
        sta ball
        lda #BANDS
        sta height
        rts

        vectors
