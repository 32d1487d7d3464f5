"""A silent node names the input, what it measured and what to change, in its log and on /diagnostics."""

import re

import pytest
from harness import image
from sensor_msgs.msg import CompressedImage
from wall import BLIND, CAMERA, COLOR, DEPTH, QUICK


def explanation(robot, send, word, node="upsample"):
    """Stream until the diagnostic holds `word`; the log must hold it too."""
    robot.stream(send, lambda: word in robot.status(node)["message"])
    assert word in robot.logs()
    return robot.status(node)


def test_a_wrong_topic_is_answered_with_the_topics_on_offer(robot):
    robot.advertise("depth/image_raw", type(image(DEPTH, 0)))
    robot.advertise("color/image_rect/compressed", CompressedImage)
    robot.start("upsample", QUICK | {"use_sim_time": True})
    status = explanation(robot, lambda _: None, f"on offer: {robot.namespace}/depth/image_raw")
    assert status["level"] == 2
    assert f"nothing publishes {robot.namespace}/depth/image_rect" in status["message"]
    explanation(robot, lambda _: None, "set color_transport to compressed")


def test_two_clocks_then_a_stalled_driver_then_recovery(robot):
    depths = robot.listen("upsample/depth")
    node = robot.start("upsample", QUICK)

    def two_clocks(stamp):
        robot.shoot(stamp, DEPTH)
        robot.shoot(stamp - 500 * 10**9, color=COLOR)

    status = explanation(robot, two_clocks, "two clocks")
    assert float(re.search(r"stamped ([\d.]+) s behind depth", status["message"])[1]) == pytest.approx(500, abs=1)
    assert float(status["color stamp skew (s)"]) == pytest.approx(-500, abs=1)

    status = explanation(robot, lambda stamp: robot.shoot(stamp, DEPTH), "color: no message on")
    assert status["color rate (Hz)"] == "0.0"

    robot.stream(lambda stamp: robot.shoot(stamp, DEPTH, COLOR), lambda: robot.status("upsample")["level"] == 0)
    assert depths
    assert int(robot.status("upsample")["frames dropped"]) > 0
    assert node.log.count("two clocks") <= 2


def test_no_tf_is_reported_with_nobody_listening_and_registered_cures_it(robot):
    robot.calibrate("color", CAMERA)
    robot.calibrate("depth", CAMERA.resized(DEPTH.shape), "tof")
    robot.start("upsample", QUICK)

    def send(stamp):
        robot.shoot(stamp, DEPTH, COLOR, depth_frame="tof")

    assert "registered" in explanation(robot, send, "no transform from 'tof' to 'camera'")["message"]
    depths = robot.listen("upsample/depth")
    assert robot.set("upsample", {"registered": True}).successful
    robot.stream(send, lambda: depths)


def test_points_without_calibration_are_explained_while_depth_goes_on(robot):
    depths, clouds = robot.listen("upsample/depth"), robot.listen("upsample/points")
    robot.start("upsample", BLIND)
    status = explanation(robot, lambda stamp: robot.shoot(stamp, DEPTH), "~/points is not published")
    assert status["level"] == 1
    assert depths
    assert not clouds
    robot.calibrate("depth", CAMERA.resized(DEPTH.shape))
    robot.stream(lambda stamp: robot.shoot(stamp, DEPTH), lambda: clouds)
