"""Gets a method's kernels and models ready, away from the threads that answer and publish."""

from collections.abc import Callable
from typing import Any

from numba.core import event

from depth_sr_ros.frames.config import Config
from depth_sr_ros.frames.pipeline import warm_up
from depth_sr_ros.nodes.worker import Worker


class _CompileListener(event.Listener):
    """Numba raises this event only when it really compiles, not when it loads from its cache."""

    def __init__(self, started: Callable[[], None]) -> None:
        self._started = started

    def on_start(self, _: Any) -> None:
        self._started()

    def on_end(self, _: Any) -> None:
        pass


def _recipe(config: Config) -> tuple[str, ...]:
    """What decides the code and the models that run: the method, and its settings that choose by name."""
    return tuple(value for value in config.keywords.values() if isinstance(value, str))


class Warmer:
    def __init__(self, done: Callable[[Config, Exception | None], None], say: Callable[[str], None]) -> None:
        """`done` and `say` are called on the warmer's thread."""
        self._done, self._say = done, say
        self._warm: set[tuple[str, ...]] = set()
        self._announcement = ""
        self.worker = Worker("warmer", self._work)
        event.register("numba:compile", _CompileListener(self._announce))

    def is_warm(self, config: Config) -> bool:
        return _recipe(config) in self._warm

    def _announce(self) -> None:
        text, self._announcement = self._announcement, ""
        if text:
            self._say(text)

    def _work(self, config: Config) -> None:
        self._announcement = f"Compiling method {config['method']!r}. This takes up to a minute, the first time only."
        failure = None
        try:
            warm_up(config)
            self._warm.add(_recipe(config))
        except Exception as error:
            failure = error
        self._announcement = ""
        self._done(config, failure)
