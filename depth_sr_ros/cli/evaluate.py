"""`depth-sr evaluate`: scores results against ground truth, or ranks methods on data that has none."""

import argparse
import json
import math
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import asdict, replace
from pathlib import Path

from tqdm import tqdm

from depth_sr_ros.cli import options
from depth_sr_ros.cli.main import report
from depth_sr_ros.core import methods
from depth_sr_ros.core.errors import InputError
from depth_sr_ros.core.settings import Spec
from depth_sr_ros.core.types import Array
from depth_sr_ros.evaluation import holdout, metrics
from depth_sr_ros.frames.config import Config, task_specs
from depth_sr_ros.recordings.bag_reader import BagReader, is_bag
from depth_sr_ros.recordings.bag_steps import BagSteps
from depth_sr_ros.recordings.file_steps import file_steps, transform_tree
from depth_sr_ros.recordings.folders import partners, read_results, read_shots
from depth_sr_ros.recordings.images import write_color
from depth_sr_ros.recordings.planning import config_for
from depth_sr_ros.recordings.shots import Shot
from depth_sr_ros.recordings.staging import check_apart, staged
from depth_sr_ros.recordings.steps import Step, process
from depth_sr_ros.recordings.transform_tree import TransformTree

Row = dict[str, float]

# Scores field -> its JSON key, its heading, the factor to that unit, and its decimals.
_COLUMNS = {
    "rmse": ("rmse_mm", "RMSE mm", 1000, 1),
    "mae": ("mae_mm", "MAE mm", 1000, 1),
    "irmse": ("irmse_per_km", "iRMSE 1/km", 1000, 2),
    "imae": ("imae_per_km", "iMAE 1/km", 1000, 2),
    "psnr": ("psnr_db", "PSNR dB", 1, 2),
    "ssim": ("ssim", "SSIM", 1, 4),
    "bad": ("bad_percent", "bad %", 100, 2),
    "coverage": ("coverage_percent", "coverage %", 100, 2),
    "seconds": ("time_ms", "time ms", 1000, 1),
}
_SCORING = {
    "truth_unit": Spec(0.001, "Size of one count of the truth, if not that of the results", "m", (0.00001, 1.0)),
    "peak": Spec(0.0, "The range for PSNR and SSIM; 0 is the largest true depth", "m", (0.0, 65535.0)),
    "bad_share": Spec(metrics.BAD_SHARE, "A larger error makes a bad pixel", "share of the truth", (0.0001, 1.0)),
}
_FRAMES = Spec(5, "Frames to try, spread over the recording", bounds=(1, 10000))
_BORROWED = ("depth_unit", "use_color", "registered", "sync_tolerance")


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
    for name, spec in _SCORING.items():
        options.add_setting(group, name, spec)
    group = parser.add_argument_group("with --task")
    group.add_argument("--methods", nargs="+", metavar="METHOD", help="default: all of the task's")
    options.add_setting(group, "frames", _FRAMES)
    options.add_input_options(parser)
    for name in _BORROWED:
        options.add_setting(parser, name, task_specs("denoise")[name])


def _json_row(row: Row) -> dict[str, float | None]:
    """JSON has no NaN and no infinity."""
    return {_COLUMNS[name][0]: v * _COLUMNS[name][2] if math.isfinite(v) else None for name, v in row.items()}


def _print_table(title: str, rows: list[tuple[str, Row]]) -> None:
    lines = [[title, *(_COLUMNS[name][1] for name in rows[0][1])]]
    for label, row in rows:
        cells = ("-" if math.isnan(v) else f"{v * _COLUMNS[name][2]:.{_COLUMNS[name][3]}f}" for name, v in row.items())
        lines.append([label, *cells])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for first, *others in lines:
        print(first.ljust(widths[0]), *map(str.rjust, others, widths[1:]), sep="  ")


def _pairs(args: argparse.Namespace, unit: float | None, truth_unit: float | None) -> list[tuple[Shot, Shot]]:
    """Each result with its truth, in the truth's unit where its layout has one and no option says otherwise."""
    results, truths = read_results(args.input, unit), read_shots(args.truth, unit=truth_unit)
    if any(shot.truth_path for shot in truths):
        truths = [replace(shot, path=shot.truth_path) for shot in truths if shot.truth_path]
    if len(truths) == 1 and len(results) == 1:
        found = truths
    elif len(truths) < len(results):
        results, found = [results[i] for i in partners(_names(truths), _names(results), args.input)], truths
    else:
        found = [truths[i] for i in partners(_names(results), _names(truths), args.truth)]
        if len(truths) > len(results):
            print(f"depth-sr: warning: {len(truths) - len(results)} true frames have no result", file=sys.stderr)
    return [
        (replace(result, unit=result.unit or truth.unit), replace(truth, unit=truth.unit or result.unit))
        for result, truth in zip(results, found, strict=True)
    ]


def _names(shots: list[Shot]) -> list[str]:
    return [shot.name for shot in shots]


def _score(args: argparse.Namespace) -> int:
    given = {name: float(value) for name, value in options.given_settings(args).items()}
    if is_bag(args.input) or is_bag(args.truth):
        raise InputError("--truth compares image files: give two images or two folders")
    pairs = _pairs(args, given.get("depth_unit"), given.get("truth_unit"))
    pictures = {shot: args.errors / f"{shot.name}_error.png" for shot, _ in pairs} if args.errors else {}
    check_apart(pictures.values(), [args.input, args.truth])
    scores, bad_share = {}, given.get("bad_share", metrics.BAD_SHARE)
    for shot, true_shot in tqdm(pairs, unit="frame", disable=None, leave=False):
        try:
            result, truth = shot.depth(), true_shot.depth()
            scores[shot.name] = metrics.score(result, truth, peak=given.get("peak"), bad_share=bad_share)
        except InputError as error:
            report(f"{shot.name}: {error}")
            continue
        if pictures and (args.overwrite or not pictures[shot].exists()):
            with staged(pictures[shot]) as draft:
                write_color(draft, metrics.error_picture(result, truth, bad_share))
    if scores:
        rows, mean = [(name, asdict(one)) for name, one in scores.items()], asdict(metrics.average([*scores.values()]))
        if args.json:
            print(
                json.dumps({"frames": {name: _json_row(row) for name, row in rows}, "mean": _json_row(mean)}, indent=2)
            )
        else:
            _print_table("frame", [*rows, ("mean", mean)] if len(rows) > 1 else rows)
    return int(len(scores) < len(pairs))


def _samples(args: argparse.Namespace, config: Config, count: int) -> Iterator[tuple[Array, Array | None]]:
    """Depth and colour as the method would get them, so projected or registered, for `count` frames."""
    with ExitStack() as stack:
        streams: list[tuple[Iterator[Step], TransformTree]] = []
        if is_bag(args.input):
            source = BagSteps(stack.enter_context(closing(BagReader(args.input))), config, options.read_topics(args))
            streams.append((source.sample(count), source.tree))
        else:
            recordings = options.read_input(args.input, args, config)
            shots = [shot for recording in recordings for shot in recording.shots]
            chosen = set(shots[:: max(len(shots) // count, 1)][:count])
            for whole in recordings:
                if (part := replace(whole, shots=[shot for shot in whole.shots if shot in chosen])).shots:
                    streams.append((file_steps(part, config_for(part, config)), transform_tree(part, config)))
        for steps, tree in streams:
            for _, output in stack.enter_context(closing(process(steps, config, tree, ahead=0))):
                if isinstance(output, InputError):
                    raise output
                yield output.before, output.color


def _rank(args: argparse.Namespace) -> int:
    given = options.given_settings(args)
    if misplaced := [name for name in _SCORING if name in given] + ["errors"] * bool(args.errors):
        raise InputError(f"--{misplaced[0].replace('_', '-')} needs ground truth: give --truth instead of --task")
    config = options.read_config(args, args.task, only=_BORROWED)
    configs = [config.replace({"method": name}) for name in dict.fromkeys(args.methods or methods.names(args.task))]
    single = config.replace({"method": "fast", "temporal": False, "self_check": False})
    count = int(given.get("frames", _FRAMES.default))
    frames = tqdm(_samples(args, single, count), total=count, unit="frame", disable=None, leave=False)
    standings, refusals = holdout.rank(frames, configs)
    for refusal in refusals:
        print(f"depth-sr: warning: {refusal}", file=sys.stderr)
    if not standings:
        raise InputError(f"no method could be scored on {args.input}: check that it holds measured depth")
    rows = [(one.method, {**asdict(one.scores), "seconds": one.seconds}) for one in standings]
    rows = [(method, {name: v for name, v in row.items() if name not in ("psnr", "ssim")}) for method, row in rows]
    if args.json:
        print(json.dumps([{"method": method, **_json_row(row)} for method, row in rows], indent=2))
    else:
        _print_table("method", rows)
    return 0


def run(args: argparse.Namespace) -> int:
    return _score(args) if args.truth else _rank(args)
