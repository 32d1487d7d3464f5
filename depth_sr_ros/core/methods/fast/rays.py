"""Fills holes from the first measurement met in each of sixteen directions.

A measurement counts more the closer it is, the more alike in colour, the fewer colour edges lie on the way, and the
better it agrees with the one opposite. The work is in inverse depth, in which a plane is linear.
"""

import numpy as np

from depth_sr_ros.core.confidence import from_error
from depth_sr_ros.core.holes import fill_nearest
from depth_sr_ros.core.lanes import LANES, Lanes, bits, load, maximum, minimum, ramp, spread, store, where
from depth_sr_ros.core.methods.fast.blend import Blend, moments
from depth_sr_ros.core.methods.fast.guide import Guide, contrast
from depth_sr_ros.core.parallel import in_turns, lean_inline, lean_kernel
from depth_sr_ros.core.types import Array

_DIRECTIONS = np.array([(0, 1), (1, 0), (1, 1), (1, -1), (1, 2), (2, 1), (1, -2), (2, -1)])
_END_COLOR = 4.0
_PATH_COLOR = 6.0
"""The differences in colour, at a ray's end and on its way, at which it counts a quarter."""
_AGREEING_STEP = 0.012
"""The difference between opposite ends, as a share of their sum, at which they half agree."""
_DISAGREEING_WEIGHT = 0.02
_UNPAIRED_WEIGHT = 0.007
"""Keeps a ray in play whose opposite meets nothing."""
_JOINING = 1.5
_SLACK = 8.0
"""How far the result may leave plain interpolation, in standard deviations among the directions' interpolations."""
_ERROR_PER_PIXEL = 0.0005
"""The expected error, as a share of the depth, for each pixel of distance from the nearest measurement."""


@lean_inline
def _march(depth: Array, guide: Guide, y: int, x: int, dy: int, dx: int, searching: Lanes) -> tuple[Lanes, ...]:
    """The inverse depth, inverse distance and colour weight of what a ray meets. The first two are 0 for nothing."""
    found, closeness, end, path = spread(np.inf), spread(0), spread(0), spread(0)
    color, step = load(guide.pixels, y, x) if guide.trust else spread(0), 1
    while 0 <= y + step * dy < depth.shape[0]:
        v, u = y + step * dy, x + step * dx
        searching = searching & (ramp() + u >= 0) & (ramp() + u < depth.shape[1])
        if not bits(searching):
            break
        met = load(depth, v, u)
        hit = searching & (met > 0)
        found, closeness = where(hit, met, found), where(hit, np.float32(1) / np.float32(step), closeness)
        if guide.trust:
            seen = contrast(load(guide.pixels, v, u), color)
            end, path = where(hit, seen, end), where(searching, maximum(path, seen), path)
        searching, step = searching & ~hit, step + 1 + step // 3
    unlike = 1 + guide.trust * (end * (1 / _END_COLOR**2) + path * (1 / _PATH_COLOR**2))
    return 1 / found, closeness * (1 / np.sqrt(np.float32(dx * dx + dy * dy))), 1 / (unlike * unlike)


@lean_inline
def _estimate(depth: Array, guide: Guide, y: int, x: int, holes: Lanes) -> tuple[Lanes, ...]:
    """Inverse depth, its standard deviation, and the inverse distance to the nearest measurement."""
    weights = values = squares = spans = lines = line_squares = pairs = closest = spread(0)
    for i in range(len(_DIRECTIONS)):
        dy, dx = _DIRECTIONS[i, 0], _DIRECTIONS[i, 1]
        a, close_a, like_a = _march(depth, guide, y, x, dy, dx, holes)
        b, close_b, like_b = _march(depth, guide, y, x, -dy, -dx, holes)
        share = 1 / (close_a + close_b + 1e-9)
        span, line = close_a * close_b * share, (a * close_a + b * close_b) * share
        pairs, closest = pairs + where(span > 0, 1, 0), maximum(closest, maximum(close_a, close_b))
        allowed = _AGREEING_STEP**2 * (a + b) * (a + b)
        agreement = _DISAGREEING_WEIGHT + maximum(allowed / (allowed + (a - b) * (a - b)), 0)
        say = span * span * agreement
        spans, lines, line_squares = spans + say, lines + say * line, line_squares + say * line * line
        shared = span * agreement + _UNPAIRED_WEIGHT * maximum(close_a, close_b)
        weight_a, weight_b = shared * close_a * like_a, shared * close_b * like_b
        # Ends that agree lie on one surface, and both stand for the line between them.
        joined = minimum(_JOINING * (agreement - _DISAGREEING_WEIGHT), 1)
        a, b = a + joined * joined * (line - a), b + joined * joined * (line - b)
        weights, values = weights + weight_a + weight_b, values + weight_a * a + weight_b * b
        squares += weight_a * a * a + weight_b * b * b
    mean, deviation = moments(weights, values, squares)
    # On a plane every direction interpolates the same value, which leaves colour no say.
    plain, disagreement = moments(spans, lines, line_squares)
    slack = where(pairs > 1, _SLACK * disagreement, np.inf)
    return minimum(plain + slack, maximum(plain - slack, mean)), minimum(deviation, slack), closest


@lean_kernel
def _fill(first: int, stride: int, depth: Array, guide: Guide, out: Blend) -> int:
    unreached = 0
    for y in range(first, depth.shape[0], stride):
        for x in range(0, depth.shape[1], LANES):
            value, deviation, distance = load(depth, y, x), spread(0), spread(0)
            holes = ~(value > 0)
            if bits(holes):
                nearness, deviation, closest = _estimate(depth, guide, y, x, holes)
                value, distance = where(holes, 1 / nearness, value), where(holes, 1 / closest, 0)
                deviation = where(holes, deviation * value * value, 0)
                unreached |= bits(~(value > 0) & (ramp() + x < depth.shape[1]))
            store(out.depth, y, x, value)
            store(out.doubt, y, x, deviation)
            store(out.confidence, y, x, from_error(deviation + _ERROR_PER_PIXEL * distance * value, value))
    return unreached


def fill(depth: Array, guide: Guide) -> Blend:
    """`depth` without holes. What no ray reaches takes its nearest value."""
    out = Blend.empty(depth.shape)
    unreached = any(in_turns(_fill, depth, guide, out))
    return out._replace(depth=fill_nearest(out.depth)) if unreached else out
