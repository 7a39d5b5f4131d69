"""One of libhotloop's environments with byte observations, on the CPU."""

import ctypes
import os
from ctypes import byref, c_bool, c_char, c_char_p, c_float, c_int32, c_uint64, c_void_p

import numpy as np
from support import assignments

library = ctypes.CDLL(os.environ["PEER_LIBRARY"])
library.hl_envs_open.restype = library.hl_envs_spaces.restype = c_void_p
library.hl_envs_reset.restype = library.hl_envs_step.restype = c_bool


class Error(ctypes.Structure):
    _fields_ = ("kind", c_int32), ("message", c_char * 1024)


def call(function, *arguments):
    error = Error()
    words = (word.ctypes if isinstance(word, np.ndarray) else word for word in arguments)
    result = function(*words, byref(error))
    if not result:
        raise AssertionError(error.message.decode())
    return result


class Env:
    def __init__(self, env_id, options):
        words = [word.encode() for word in assignments(options)]
        words = (c_char_p * (len(words) + 1))(*words)
        self.handle = c_void_p(call(library.hl_envs_open, env_id.encode(), words, 1, b"cpu", 1))
        spaces = c_void_p(library.hl_envs_spaces(self.handle))
        sides = (library.hl_observation_shape(spaces, axis) for axis in range(3))
        self.shape = tuple(side for side in sides if side)
        components = range(library.hl_action_size(spaces))
        self.choices = [library.hl_action_choices(spaces, i) for i in components]

    def close(self):
        library.hl_envs_close(self.handle)

    def reset(self, seed=0):
        observation = np.zeros(self.shape, np.uint8)
        call(library.hl_envs_reset, self.handle, c_uint64(seed), observation, None)
        return observation

    def step(self, action):
        """Gives Gymnasium's first four results, then the observation after any restart."""
        following, final = np.zeros((2, *self.shape), np.uint8)
        reward, terminated, truncated = c_float(), c_bool(), c_bool()
        outputs = following, None, byref(reward), byref(terminated), byref(truncated), final
        call(library.hl_envs_step, self.handle, np.array(action, np.float32), *outputs)
        return final, reward.value, terminated.value, truncated.value, following
