"""Grey and the area resize against OpenCV, byte for byte, on random images."""

import cv2
import numpy as np
from support import PeerTest, hotloop


class Resize(PeerTest):
    def images(self, shape, **more):
        path = self.new_folder() / "frames.npy"
        options = dict(zip(("height", "width", "channels"), shape, strict=True), components=1)
        words = "trace", "snow", "--actions", "-", "--frames", path
        hotloop(*words, settings=options | more, text="0\n" * 3)
        return np.load(path)

    def check(self, shape, height, width, grey=False):
        raw = self.images(shape)
        steps = {"grayscale": grey, "screen_size": width, "screen_height": height}
        for ours, theirs in zip(self.images(shape, preprocess=steps), raw, strict=True):
            theirs = cv2.cvtColor(theirs, cv2.COLOR_RGB2GRAY) if grey else theirs
            theirs = cv2.resize(theirs, (width, height), interpolation=cv2.INTER_AREA)
            wrong = np.count_nonzero(ours != theirs.reshape(height, width, -1))
            self.assertEqual(wrong, 0, f"from {shape} to {height} by {width}")

    def check_each_depth(self, *sizes):
        for source, result in sizes:
            for channels, grey in (1, False), (2, False), (3, False), (4, False), (3, True):
                with self.subTest(source=source, result=result, channels=channels, grey=grey):
                    self.check((*source, channels), *result, grey)

    def test_grey_alone(self):
        self.check((700, 1000, 3), 700, 1000, grey=True)

    def test_the_sizes_of_games(self):
        self.check_each_depth(((210, 160), (84, 84)), ((224, 320), (84, 84)), ((96, 96), (64, 64)))

    def test_halves(self):
        self.check_each_depth(((210, 160), (105, 80)), ((2, 2), (1, 1)), ((14, 74), (7, 37)))

    def test_other_whole_scales(self):
        scales = (3, 3), (4, 4), (2, 3), (4, 2), (6, 1), (1, 2), (2, 1), (7, 5), (10, 10)
        self.check_each_depth(*(((9 * y, 21 * x), (9, 21)) for y, x in scales))

    def test_a_whole_scale_that_a_double_misses(self):
        """1 / (1 / 49) is not 49, so OpenCV takes its general path."""
        self.check_each_depth(((441, 42), (9, 21)), ((42, 441), (21, 9)))

    def test_one_axis_unchanged_or_whole(self):
        self.check_each_depth(*(((50, 70), size) for size in ((50, 33), (21, 70), (25, 33))))

    def test_extremes(self):
        self.check_each_depth(((37, 41), (1, 1)), ((1, 999), (1, 998)), ((2, 1101), (1, 1100)))

    def test_random_sizes(self):
        rng = np.random.default_rng(0)
        for _ in range(150):
            source, channels = rng.integers(1, 200, 2), int(rng.integers(1, 5))
            result = rng.integers((source + 9) // 10, source + 1)
            with self.subTest(source=source, result=result, channels=channels):
                self.check((*source.tolist(), channels), *result.tolist())
