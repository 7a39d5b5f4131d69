"""The emulator's tensor instructions, against the layouts that CUTLASS's headers give for them."""

import ast
import os
import re
import subprocess
import unittest
from importlib.metadata import files

import numpy as np
from pycute import Layout, size

MMA_16, MMA_8, LOAD, LOAD_TRANSPOSED, STORE = range(5)
LANES = 32
HEADERS = {"mma_traits_sm80.hpp", "copy_traits_sm75.hpp", "copy_traits_sm90.hpp"}
SOURCE = "".join(file.read_text() for file in files("nvidia-cutlass") if file.name in HEADERS)


def alias(text, name):
    found = re.search(rf"using {name} *=\s*(?:typename )?([^;]*);", text)
    return found and found[1]


def layout(instruction, name):
    """A member of an instruction's traits, which may be inherited or be another's."""
    base, body = re.search(rf"_Traits<{instruction}>\n([^{{]*)\{{([^}}]*)", SOURCE).groups()
    text = alias(body, name)
    if not text:
        return layout(re.search(r"<(\w+)>", base)[1], name)
    if other := re.fullmatch(r"\w+<(\w+)>::(\w+)", text):
        return layout(*other.groups())
    if "<" not in text:
        text = alias(SOURCE, text)
    numbers = re.sub(r"[A-Za-z_\s]", "", text).translate(str.maketrans("<>", "()"))
    return Layout(*ast.literal_eval(numbers))


def places(instruction, name):
    """For each lane and each of its values, the index in the whole."""
    table = layout(instruction, name)
    values = range(size(table) // LANES)
    return np.array([[table(lane, value) for value in values] for lane in range(LANES)])


def execute(number, a, b=None, c=None):
    """Each argument has a row for each lane. The result is 16 bytes for each."""
    fragments = np.zeros((LANES, 40), np.uint8)
    for offset, registers in ((0, a), (16, b), (24, c)):
        if registers is not None:
            data = np.ascontiguousarray(registers).view(np.uint8)
            fragments[:, offset : offset + data.shape[1]] = data
    command = [os.environ["PEER_TENSOR_INSTRUCTION"], str(number)]
    output = subprocess.check_output(command, input=fragments.tobytes())
    return np.frombuffer(output, np.uint8).reshape(LANES, 16)


def bf16(numbers):
    return (numbers.view(np.uint32) >> 16).astype(np.uint16)


class Cutlass(unittest.TestCase):
    def setUp(self):
        self.random = np.random.default_rng(0)

    def test_products(self):
        for number, depth in ((MMA_16, 16), (MMA_8, 8)):
            name = f"SM80_16x8x{depth}_F32BF16BF16F32_TN"
            # Small whole numbers make every sum exact. The layouts count down columns.
            a, b, c = (
                self.random.integers(-100, 100, shape).astype(np.float32)
                for shape in ((16, depth), (8, depth), (16, 8))
            )
            in_a, in_b, in_c = (places(name, f"{letter}Layout") for letter in "ABC")
            result = execute(
                number, bf16(a.ravel("F")[in_a]), bf16(b.ravel("F")[in_b]), c.ravel("F")[in_c]
            )
            np.testing.assert_array_equal(result.view(np.float32), (a @ b.T + c).ravel("F")[in_c])

    def test_copies(self):
        for number, name in (
            (LOAD, "SM75_U32x4_LDSM_N"),
            (LOAD_TRANSPOSED, "SM75_U16x8_LDSM_T"),
            (STORE, "SM90_U32x4_STSM_N"),
        ):
            bits = self.random.integers(0, 2, 128 * LANES, np.uint8)
            source, destination = (
                np.packbits(bits[places(name, side)], axis=1, bitorder="little")
                for side in ("SrcLayout", "DstLayout")
            )
            np.testing.assert_array_equal(execute(number, source), destination, name)
