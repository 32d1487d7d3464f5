"""`depth-sr evaluate`: scores results against ground truth, or ranks methods on data that has none."""

import argparse
from pathlib import Path

from depth_sr_ros.cli import options, ranking, scoring
from depth_sr_ros.core import methods
from depth_sr_ros.frames.config import task_specs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s INPUT (--truth PATH | --task TASK) [options]"
    parser.add_argument("input", type=Path, metavar="INPUT", help="with --truth, the results; with --task, your data")
    mode = parser.add_mutually_exclusive_group(required=True)
    mode.add_argument(
        "--truth", type=Path, metavar="PATH", help="ground truth: an image, a folder or a KITTI selection"
    )
    mode.add_argument("--task", choices=[t for t in methods.TASKS if t != "fuse"], help="rank this task's methods")
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    group = parser.add_argument_group("with --truth")
    group.add_argument("--errors", type=Path, metavar="FOLDER", help="write a picture of each frame's errors")
    group.add_argument("--overwrite", action="store_true", help="replace pictures that exist")
    for name, spec in scoring.SETTINGS.items():
        options.add_setting(group, name, spec)
    group = parser.add_argument_group("with --task")
    group.add_argument("--methods", nargs="+", metavar="METHOD", help="default: all of the task's")
    options.add_setting(group, "frames", ranking.FRAMES)
    options.add_input_options(parser)
    for name in ranking.BORROWED:
        options.add_setting(parser, name, task_specs("denoise")[name])


def run(args: argparse.Namespace) -> int:
    return (scoring if args.truth else ranking).run(args)
