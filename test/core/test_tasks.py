"""What the public calls accept and refuse."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import depth_sr_ros as dsr

RNG = np.random.default_rng(0)
DEPTH = RNG.integers(500, 520, (24, 32)).astype(np.float32)
GREY = RNG.integers(0, 256, (48, 64), np.uint8)
COLOR = np.dstack([GREY] * 3)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def test_the_library_imports_neither_ros_nor_torch():
    code = "import sys, depth_sr_ros as d; d.upsample; d.fuse; sys.exit(bool({'torch', 'rclpy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("depth", "color"),
    [
        (DEPTH.astype(np.float64), GREY),
        (DEPTH.astype(">u2"), GREY[..., None]),
        (np.asfortranarray(DEPTH), np.dstack([COLOR, GREY // 2])),
        (read_only(DEPTH), read_only(COLOR)),
        (DEPTH[..., None], COLOR[..., ::-1]),
        (DEPTH.tolist(), COLOR),
    ],
)
def test_every_layout_of_the_same_images_gives_the_same_result(depth, color):
    assert np.array_equal(dsr.upsample(depth, color).depth, dsr.upsample(DEPTH, COLOR).depth)


def test_masked_values_are_holes():
    masked = np.ma.masked_greater(DEPTH, 515)
    assert np.array_equal(np.isnan(dsr.denoise(masked).depth), masked.mask)


def test_output_sizes():
    assert dsr.upsample(DEPTH, scale=2.5).depth.shape == (60, 80)
    assert dsr.upsample(DEPTH, COLOR, scale=4).depth.shape == (96, 128)
    assert dsr.upsample(DEPTH, COLOR[::4, ::4]).depth.shape == (12, 16)
    assert dsr.complete(DEPTH, COLOR).depth.shape == (48, 64)
    assert dsr.denoise(DEPTH, COLOR).depth.shape == dsr.inpaint(DEPTH, COLOR).depth.shape == DEPTH.shape


def test_input_out_of_range_becomes_infinite():
    result = dsr.denoise(np.array([[0.1, 1.0, 9.0, 0.0]]), min_range=0.3, max_range=5)
    np.testing.assert_allclose(result.depth, [[-np.inf, 1.0, np.inf, np.nan]], rtol=1e-4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"depth": COLOR}, r"depth has shape \(48, 64, 3\)"),
        ({"depth": np.zeros((0, 4))}, "depth is empty"),
        ({"depth": np.broadcast_to(np.float32(1), (10**5, 10**5))}, "limit of 32 megapixels"),
        ({"color": COLOR / 255}, "float64: pass a uint8 image"),
        ({"color": COLOR[:36]}, "depth is 32x24 and color is 64x36"),
        ({"color": None}, "neither color nor scale"),
        ({"scale": 40}, "scale is 40: give a number from 1 to 16"),
        ({"method": "bicubik"}, "did you mean 'bicubic'"),
        ({"max_rnage": 4}, "did you mean 'max_range'"),
        ({"min_range": 5, "max_range": 2}, "make max_range the larger"),
        ({"confidence": GREY}, "confidence is 64x48 and depth is 32x24"),
        ({"confidence": GREY[::2, ::2]}, "divide mono8 by 255"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(dsr.InputError, match=message):
        dsr.upsample(**{"depth": DEPTH, "color": COLOR, **arguments})


def test_threads_and_concurrent_callers_do_not_change_the_result():
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda threads: dsr.upsample(DEPTH, COLOR, threads=threads).depth, [1, 2, 3] * 2))
    for result in results[1:]:
        np.testing.assert_allclose(result, results[0], rtol=1e-5)
