"""The two things that a stream may lack although each of its messages is sound."""

from depth_sr_ros.core.errors import InputError


class MissingTransform(InputError):
    """TF does not connect two frames at the time asked for. A transform look-up raises this."""

    def __init__(self, target: str, source: str, detail: str = "", advice: str = "publish it on /tf or /tf_static"):
        super().__init__(target, source, detail, advice)
        self.target, self.source, self.detail, self.advice = target, source, detail, advice

    def __str__(self) -> str:
        detail = f" ({self.detail})" if self.detail else ""
        return f"no transform from {self.source!r} to {self.target!r}{detail}: {self.advice}"


class MissingCalibration(InputError):
    """Geometry needs a CameraInfo that has not arrived or cannot be used."""
