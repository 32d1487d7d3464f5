"""Degradations, metrics, peers and benchmark cases."""

from depth_sr_ros.core import process

process.prepare()  # Before NumPy loads, for the modules here that run as programs.
