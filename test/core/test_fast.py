import numpy as np

from depth_sr_ros.core.methods.fast.guide import pack
from depth_sr_ros.core.methods.fast.smoothing import Pass, smooth


def test_a_smoothing_pass_is_the_weighted_mean_of_nine_taps():
    rng = np.random.default_rng(0)
    depth, color = rng.uniform(1, 2, (9, 21)).astype(np.float32), rng.integers(0, 60, (9, 21, 3), np.uint8)
    depth[4, 7] = np.nan
    total, weights = 0.7 * depth, 0.7
    for dy, dx in {(dy, dx) for dy in (-2, 0, 2) for dx in (-2, 0, 2)} - {(0, 0)}:
        tap = np.ix_(np.clip(np.arange(9) + dy, 0, 8), np.clip(np.arange(21) + dx, 0, 20))
        unlike = 1 + ((depth[tap] - depth) / 0.3) ** 2 + (((color[tap] - color.astype(int)) / 25) ** 2).sum(axis=2)
        total, weights = total + np.nan_to_num(depth[tap] / unlike**2), weights + np.nan_to_num(1 / unlike**2)
    result = smooth(depth, pack(color), np.full_like(depth, 0.1), Pass(2, 3.0, 25.0, 0.7))
    np.testing.assert_allclose(result, total / weights, rtol=1e-5)
