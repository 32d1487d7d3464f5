from contextlib import closing
from importlib.util import find_spec

import pytest

# A plain `pytest` without ROS runs the library's tests alone. Under `colcon test` that would collect nothing, and fail.
collect_ignore_glob = [] if find_spec("rclpy") else ["*.py"]


@pytest.fixture(scope="session")
def ros():
    import harness
    import rclpy

    harness.start_ros()
    yield
    rclpy.shutdown()


@pytest.fixture
def robot(ros):
    from harness import Robot

    with closing(Robot()) as robot:
        yield robot
