"""Builds the wheel of the library and the command, which need no ROS. colcon uses CMakeLists.txt."""

from setuptools import setup

setup()
