"""Measures the running nodes over DDS: `make live-benchmark ARGS="kitti chain"`. See docs/live.md."""

import argparse
import os
from contextlib import closing
from pathlib import Path

import harness
import live_speed
import live_stress
import rclpy
from harness import Robot
from live_setup import KITTI, VGA, args

from depth_sr_ros.evaluation.timing import measure_unit, share_threads

CASES = {case.__name__: case for case in (*live_speed.CASES, *live_stress.CASES)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)}; default: all")
    parser.add_argument("--method", help="default: each node's own")
    parser.add_argument("--data", type=Path, default=os.environ.get("DEPTH_SR_DATA"), help="default: $DEPTH_SR_DATA")
    parser.add_argument("--seconds", type=float, default=10.0, help="length of each timed stream")
    parser.add_argument("--pictures", type=Path, metavar="DIR", help="keep a picture of the real recordings' results")
    group = parser.add_argument_group("for workloads, where --method may be all")
    group.add_argument("--workloads", nargs="+", default=["*_848x480"], help="names, tasks or wildcards")
    group.add_argument("--threads", type=int, default=0, help="for the node and for J")
    group.add_argument("--compressed", action="store_true", help="send JPEG and PNG")
    group.add_argument("--every-output", action="store_true", help="subscribe to more than the depth")
    parser.parse_args(namespace=args)
    if unknown := set(args.cases) - set(CASES):
        parser.error(f"unknown case {unknown.pop()!r}: use {', '.join(CASES)}")
    share_threads(args.threads)
    args.unit = {shape: measure_unit(shape) for shape in (VGA, KITTI)}  # Before any node competes for the cores.
    harness.start_ros()
    print(f"Launch files run by {'ros2 launch' if harness.HAS_LAUNCH else 'the harness'}")
    for name in args.cases or CASES:
        print(f"\n{name}: {CASES[name].__doc__}")
        with closing(Robot()) as robot:
            for line in CASES[name](robot):
                print(f"  {line}", flush=True)
    rclpy.shutdown()


if __name__ == "__main__":
    main()
