"""The camera model: from CameraInfo to the pixel grid that an image really has, and between pixels and rays."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from depth_sr_ros.core.errors import InputError
from depth_sr_ros.core.inputs import check_aspect, check_size, size_text
from depth_sr_ros.core.parallel import kernel
from depth_sr_ros.core.types import Array, Shape
from depth_sr_ros.frames.errors import MissingCalibration

_COEFFICIENTS = {"plumb_bob": 5, "rational_polynomial": 8, "equidistant": 4}
_PINHOLE, _POLYNOMIAL, _FISHEYE = 0, 1, 2


@dataclass(frozen=True)
class Camera:
    """One pixel grid's geometry."""

    shape: Shape
    fx: float
    fy: float
    cx: float
    cy: float
    model: str = "plumb_bob"
    distortion: tuple[float, ...] = ()
    """Empty for a rectified image."""
    offset: tuple[float, ...] = (0.0, 0.0, 0.0)
    """Added to a point in the image's frame to reach the optical centre's: the baseline in P."""

    @classmethod
    def pinhole(cls, shape: tuple[int, ...], fx: float, fy: float, cx: float, cy: float) -> "Camera":
        return cls((int(shape[0]), int(shape[1])), float(fx), float(fy), float(cx), float(cy))

    def resized(self, shape: tuple[int, ...]) -> "Camera":
        """The same view on another grid, with pixel centres aligned."""
        if shape[:2] == self.shape:
            return self
        return replace(self._scaled(shape[1] / self.shape[1], shape[0] / self.shape[0]), shape=(shape[0], shape[1]))

    def _scaled(self, across: float, down: float) -> "Camera":
        cx, cy = across * (self.cx + 0.5) - 0.5, down * (self.cy + 0.5) - 0.5
        return replace(self, fx=self.fx * across, fy=self.fy * down, cx=cx, cy=cy)

    @property
    def matrix(self) -> Array:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], np.float64)

    @property
    def from_frame(self) -> Array:
        """The 4x4 that takes points from the image's frame to the optical centre's."""
        matrix = np.eye(4)
        matrix[:3, 3] = self.offset
        return matrix

    def info_fields(self) -> dict[str, Any]:
        """The fields of a CameraInfo for this grid, with no binning or region of interest left to apply."""
        return {
            "height": self.shape[0],
            "width": self.shape[1],
            "distortion_model": self.model,
            "d": list(self.distortion or (0.0,) * 5),
            "k": self.matrix.ravel().tolist(),
            "r": np.eye(3).ravel().tolist(),
            "p": (self.matrix @ self.from_frame[:3]).ravel().tolist(),
        }


def _numbers(info: Any, name: str) -> tuple[float, ...]:
    """One of CameraInfo's arrays, which ROS 1 spells in capitals."""
    return tuple(map(float, getattr(info, name if hasattr(info, name) else name.upper())))


def _distortion(name: str, info: Any) -> tuple[str, tuple[float, ...]]:
    model, coefficients = info.distortion_model, _numbers(info, "d")
    if model != "equidistant" and not any(coefficients):
        return "plumb_bob", ()
    if model == "plumb_bob" and any(coefficients[5:]):
        model = "rational_polynomial"
    count = _COEFFICIENTS.get(model, 0)
    if any(coefficients[count:]) or not np.isfinite(coefficients).all():
        raise MissingCalibration(
            f"{name}/camera_info has model {model!r} with D = {coefficients}: rectify the image, or calibrate as "
            + ", ".join(f"{known} ({size} numbers)" for known, size in _COEFFICIENTS.items())
        )
    return model, (coefficients + (0.0,) * count)[:count]


def _full_resolution(name: str, info: Any, rectified: bool) -> Camera:
    k, p = _numbers(info, "k"), _numbers(info, "p")
    # Some drivers fill only K, which then describes the rectified image too.
    use_p = rectified and any(p)
    fx, fy, cx, cy = (p[0], p[5], p[2], p[6]) if use_p else (k[0], k[4], k[2], k[5])
    if not (fx > 0 and fy > 0 and np.isfinite(p if use_p else k).all()):
        found = "is all zeros" if not any(k + p) else f"has {'P' if use_p else 'K'} = {p if use_p else k}"
        raise MissingCalibration(f"{name}/camera_info {found}: calibrate the camera, and give the result to its driver")
    camera = Camera.pinhole((info.height, info.width), fx, fy, cx, cy)
    if use_p:
        return replace(camera, offset=((p[3] - cx * p[11]) / fx, (p[7] - cy * p[11]) / fy, p[11]))
    model, distortion = ("plumb_bob", ()) if rectified else _distortion(name, info)
    return replace(camera, model=model, distortion=distortion)


def _cropped_and_binned(camera: Camera, info: Any) -> Camera:
    roi, across, down = info.roi, max(int(info.binning_x), 1), max(int(info.binning_y), 1)
    shape = int(roi.height or camera.shape[0]) // down, int(roi.width or camera.shape[1]) // across
    camera = replace(camera, shape=shape, cx=camera.cx - int(roi.x_offset), cy=camera.cy - int(roi.y_offset))
    return camera if across == down == 1 else camera._scaled(1 / across, 1 / down)


def _fitted(name: str, camera: Camera, shape: Shape) -> Camera:
    """`camera` for an image of `shape`, which may have been resized since it was calibrated."""
    rows, columns = camera.shape
    # kitti2bag swaps width and height. A turned image does too, but then the principal point is far from its middle.
    swapped = (columns, rows) == shape and abs(2 * camera.cx - rows) <= abs(2 * camera.cx - columns)
    if swapped or not rows * columns:
        return replace(camera, shape=shape)
    try:
        check_aspect(camera.shape, shape)
    except InputError:
        raise MissingCalibration(
            f"{name} is {size_text(shape)} but {name}/camera_info describes {size_text(camera.shape)}: "
            "use this image's own camera_info, or state the crop in its roi"
        ) from None
    return camera.resized(shape)


def read_camera(name: str, info: Any, shape: Shape | None, *, rectified: bool = True, baseline: bool = True) -> Camera:
    """The camera of the `name` image of `shape`, from a CameraInfo or a `Camera`. With no image, the size is theirs."""
    if info is None:
        raise MissingCalibration(f"no {name}/camera_info has arrived: publish or remap it")
    camera = info if isinstance(info, Camera) else _cropped_and_binned(_full_resolution(name, info, rectified), info)
    if shape is None:
        check_size(f"the image that {name}/camera_info describes", camera.shape)
    else:
        camera = _fitted(name, camera, shape)
    return camera if baseline else replace(camera, offset=(0.0, 0.0, 0.0))


@kernel
def _distort(xs: Array, ys: Array, kind: int, coefficients: Array, widest: float) -> None:
    """OpenCV's lens models, in place on normalised coordinates. Beyond the radius `widest` the result is NaN."""
    k1, k2, p1, p2, k3, k4, k5, k6 = coefficients
    one, two, limit = np.float32(1), np.float32(2), np.float32(widest * widest)
    for i in range(xs.size if kind == _POLYNOMIAL else 0):
        x, y = xs[i], ys[i]
        r2 = x * x + y * y
        gain = (one + r2 * (k1 + r2 * (k2 + r2 * k3))) / (one + r2 * (k4 + r2 * (k5 + r2 * k6)))
        gain = gain if r2 <= limit else np.float32(np.nan)
        xs[i] = x * gain + two * p1 * x * y + p2 * (r2 + two * x * x)
        ys[i] = y * gain + two * p2 * x * y + p1 * (r2 + two * y * y)
    for i in range(xs.size if kind == _FISHEYE else 0):
        radius = max(np.sqrt(xs[i] * xs[i] + ys[i] * ys[i]), np.float32(1e-8))
        angle = np.arctan(radius)
        a2 = angle * angle
        gain = angle / radius * (one + a2 * (k1 + a2 * (k2 + a2 * (p1 + a2 * p2))))
        gain = gain if radius <= widest else np.float32(np.nan)
        xs[i], ys[i] = xs[i] * gain, ys[i] * gain


Lens = tuple[Array, int, Array, float]
"""What `to_pixels` needs: fx, fy, cx and cy; the kind of lens; eight coefficients; the widest normalised radius."""


@kernel
def to_pixels(xs: Array, ys: Array, lens: Lens) -> None:
    """Turn float32 x/z and y/z into columns and rows, in place. Kernels may call it."""
    (fx, fy, cx, cy), kind, coefficients, widest = lens
    if kind != _PINHOLE:
        _distort(xs, ys, kind, coefficients, widest)
    for i in range(xs.size):
        xs[i], ys[i] = xs[i] * fx + cx, ys[i] * fy + cy


def _radial_curve(camera: Camera, kind: int, coefficients: Array) -> tuple[Array, Array]:
    """Radii before and after the lens, up to where its polynomial folds back or is well outside the image."""
    radii = np.tan(np.linspace(0, np.radians(89), 4096)).astype(np.float32)
    bent, radial = radii.copy(), coefficients.copy()
    if kind == _POLYNOMIAL:
        radial[2:4] = 0
    _distort(bent, np.zeros_like(bent), kind, radial, np.inf)
    rows, columns = camera.shape
    corner = np.hypot(max(camera.cx, columns - camera.cx) / camera.fx, max(camera.cy, rows - camera.cy) / camera.fy)
    usable = np.logical_and.accumulate((np.diff(bent) > 0) & (bent[:-1] < 1.5 * corner))
    return radii[: usable.sum() + 1], bent[: usable.sum() + 1]


@lru_cache(maxsize=16)
def lens(camera: Camera) -> Lens:
    intrinsics = np.array([camera.fx, camera.fy, camera.cx, camera.cy], np.float32)
    coefficients = np.array((camera.distortion + (0.0,) * 8)[:8], np.float32)
    if not camera.distortion:
        return intrinsics, _PINHOLE, coefficients, np.inf
    kind = _FISHEYE if camera.model == "equidistant" else _POLYNOMIAL
    return intrinsics, kind, coefficients, float(_radial_curve(camera, kind, coefficients)[0][-1])


def rays_through(camera: Camera, columns: Array, rows: Array) -> Array:
    """x/z and y/z, stacked, for the given pixels. NaN where the lens shows nothing."""
    seen = np.stack(np.broadcast_arrays((columns - camera.cx) / camera.fx, (rows - camera.cy) / camera.fy))
    seen = np.ascontiguousarray(seen, np.float32)
    _, kind, coefficients, widest = lens(camera)
    if kind == _PINHOLE:
        return seen
    radii, bent = _radial_curve(camera, kind, coefficients)

    def straighten(points: Array) -> Array:
        radius = np.maximum(np.sqrt(points[0] ** 2 + points[1] ** 2), 1e-8)
        return points * (np.interp(radius, bent, radii, right=np.nan) / radius).astype(np.float32)

    # The curve inverts the radial part exactly, even where OpenCV's iteration diverges. The rest is small.
    goal = straighten(seen)
    found = goal.copy()
    for _ in range(4 if kind == _POLYNOMIAL and coefficients[2:4].any() else 0):
        again = found.copy()
        _distort(again[0].ravel(), again[1].ravel(), kind, coefficients, widest)
        found += goal - straighten(again)
    return found


@lru_cache(maxsize=4)
def rays(camera: Camera) -> Array:
    """`rays_through` every pixel, as 2 x rows x columns. Shared between callers, who must leave it as it is."""
    return rays_through(camera, np.arange(camera.shape[1])[None], np.arange(camera.shape[0])[:, None])


@lru_cache(maxsize=16)
def same_view(first: Camera, second: Camera) -> bool:
    """Whether resizing alone takes one grid to the other, to within a pixel of the coarser."""
    coarse, fine = sorted((first, second), key=lambda camera: camera.shape[0] * camera.shape[1])
    columns, rows = np.meshgrid(*(np.linspace(0, length - 1, 5) for length in coarse.shape[::-1]))
    xs, ys = rays_through(coarse, columns.ravel(), rows.ravel())
    to_pixels(xs, ys, lens(fine.resized(coarse.shape)))
    apart = np.fmax.reduce(np.hypot(xs - columns.ravel(), ys - rows.ravel()))
    return bool(apart <= 1) and np.allclose(first.offset, second.offset, atol=1e-3)
