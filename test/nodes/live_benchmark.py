"""Measures the running nodes over DDS: `make live-benchmark ARGS="kitti chain"`. See docs/live.md."""

import argparse
import os
import time
from contextlib import closing
from functools import cache
from itertools import cycle
from pathlib import Path

import harness
import numpy as np
import psutil
import rclpy
from harness import Robot, image, pixels, stamps

from depth_sr_ros.cli.main import main as command
from depth_sr_ros.core.grids import resize_nearest
from depth_sr_ros.evaluation import streams
from depth_sr_ros.evaluation.benchmark import Contest
from depth_sr_ros.evaluation.cases import choose
from depth_sr_ros.evaluation.datasets import motorcycle
from depth_sr_ros.evaluation.metrics import score
from depth_sr_ros.evaluation.timing import measure_unit, share_threads
from depth_sr_ros.evaluation.workloads import WORKLOADS, camera_for
from depth_sr_ros.frames.messages import origin
from depth_sr_ros.frames.preview import colorize
from depth_sr_ros.nodes.outputs import header_message
from depth_sr_ros.nodes.topics import OUTPUTS
from depth_sr_ros.recordings import tum
from depth_sr_ros.recordings.images import read_depth, write_color

SMALL, VGA, KITTI = (120, 160), (480, 640), (375, 1242)
STAGES = ("denoise", "inpaint", "upsample")
ONLY_UPSAMPLE = {"denoise": False, "inpaint": False}
SLOW_METHOD = "tgv"
args = argparse.Namespace()


class Feed:
    """A looping camera: small depth beside full-size colour, under fresh stamps."""

    def __init__(self, robot, frames, depth_shape=SMALL):
        self.robot, self.sent = robot, []
        self.depths = [resize_nearest(depth, depth_shape) for depth, _ in frames]
        self._messages = [(image(color, 0), image(d, 0)) for d, (_, color) in zip(self.depths, frames, strict=True)]
        camera = camera_for(frames[0][1].shape)
        robot.calibrate("color", camera)
        robot.calibrate("depth", camera.resized(depth_shape))

    def send(self, stamp):
        messages = self._messages[len(self.sent) % len(self._messages)]
        self.sent.append(stamp)
        for topic, message in zip(("color/image_rect", "depth/image_rect"), messages, strict=True):
            message.header = header_message("camera", stamp)
            self.robot.send(topic, message)

    def play(self, rate, seconds):
        """Send at `rate`, let the last frame come through, and return the stamps."""
        first, started = len(self.sent), time.monotonic()
        for index in range(round(rate * seconds)):
            time.sleep(max(0, started + index / rate - time.monotonic()))
            self.send(time.time_ns())
        time.sleep(0.6)
        return self.sent[first:]

    def step(self, heard, stamp=None):
        """Send one frame, and say whether it came out."""
        self.send(stamp := stamp or time.time_ns())
        return self.robot.within(1.0, lambda: heard and heard[-1] == stamp)


@cache
def embedded(shape=VGA):
    scene = motorcycle().resized(shape)
    return [(scene.truth, scene.color)]


@cache
def kinect():
    """TUM's frames where the data is at hand, or else the embedded scene."""
    if not args.data:
        return embedded()
    return [(shot.depth(), shot.color()) for shot in tum.read(args.data / "recordings/tum_fr1_rpy").shots]


def method():
    return {"method": args.method} if args.method else {}


def stamp_of(message):
    return origin(message)[1]


def node_process(robot, name):
    started = (psutil.Process(process.child.pid) for process in robot.processes if process.child.poll() is None)
    family = (member for process in started for member in (process, *process.children(recursive=True)))
    return next(member for member in family if any(word.endswith(f"/{name}_node") for word in member.cmdline()))


def megabytes(robot, name):
    return node_process(robot, name).memory_info().rss / 1e6


def costs(robot, names, shape):
    """Each node's median times from its diagnostics, in J at the output's size, and its memory."""
    unit, total = 1000 * args.unit[shape], 0.0
    yield f"J = {unit:.1f} ms"
    for name in names:
        status = robot.status(name)
        library, other = float(status["processing time (ms)"]), float(status["other time in the node (ms)"])
        total += library + other
        times = f"library {library:.1f} ms = {library / unit:.2f} J, beyond it {other:.1f} ms = {other / unit:.2f} J"
        yield f"{name}: {times}, {megabytes(robot, name):.0f} MB"
    if len(names) > 1:
        yield f"all stages: {total:.1f} ms = {total / unit:.2f} J"


def keep_picture(name, *panels):
    if args.pictures:
        args.pictures.mkdir(parents=True, exist_ok=True)
        write_color(args.pictures / f"{name}.png", np.vstack(panels))


def at_30_hz(robot, feed, stages, outputs=("depth",)):
    heard = [robot.listen(f"upsample/{key}", keep=stamp_of) for key in outputs]
    delays = robot.listen("upsample/stats", keep=lambda stats: stats.latency)
    robot.stream(feed.send, lambda: all(heard) and delays)
    feed.play(30, 0.5)
    delays.clear()
    sent = feed.play(30, args.seconds)
    out = len(set(sent).intersection(*heard))
    yield f"{out} of {len(sent)} frames at 30 Hz = {100 * out / len(sent):.1f}%, {out / args.seconds:.1f} Hz"
    yield f"latency: median {1000 * np.median(delays):.1f} ms, 95% {1000 * np.percentile(delays, 95):.1f} ms"
    yield from costs(robot, stages, VGA)


def kitti(robot):
    """KITTI's ten raw frames as a bag at 10 Hz through kitti.launch.py."""
    if not args.data:
        yield "not run: set DEPTH_SR_DATA"
        return
    command(["convert", "kitti", str(args.data / "recordings/kitti_raw"), "-o", str(robot.folder / "bag")])
    depths = robot.listen("complete/depth")
    robot.launch("kitti", bag=robot.folder / "bag", **method())
    robot.until(lambda: len(depths) >= 50, step=0.2)
    order = sorted(set(stamps(depths)))
    lost = ((np.diff([-1, *map(order.index, stamps(depths))]) - 1) % 10).sum()
    yield f"{len(order)} of 10 frames; {lost} lost in the first five loops"
    frames = [pixels(depths[stamps(depths).index(stamp)]) for stamp in order]
    sky, road = (np.mean([np.isfinite(frame[rows]).mean() for frame in frames]) for rows in (np.s_[:100], np.s_[200:]))
    yield f"filled: {100 * sky:.1f}% of the top 100 rows, {100 * road:.1f}% of the rows from 200 down"
    for index in (5, 6):
        (path,) = (args.data / "test/kitti_completion/groundtruth_depth").glob(f"*0002*{index:010}_image_02.png")
        scores = score(frames[index][23:, 13:1229], read_depth(path, 1 / 256), ssim=False)
        yield f"frame {index}: RMSE {1000 * scores.rmse:.0f} mm, MAE {1000 * scores.mae:.0f} mm"
    yield from costs(robot, ["complete"], KITTI)
    previews = robot.listen("complete/preview")
    keep_picture("kitti", pixels(robot.until(lambda: previews)[0]))


def upsample(robot):
    """160x120 to 640x480 at 30 Hz through upsample_node alone."""
    robot.launch("camera", **ONLY_UPSAMPLE, **method())
    yield from at_30_hz(robot, Feed(robot, kinect()), ["upsample"])


def outputs(robot):
    """The same with every output subscribed."""
    robot.launch("camera", **ONLY_UPSAMPLE, **method())
    yield from at_30_hz(robot, Feed(robot, kinect()), ["upsample"], OUTPUTS)


def chain(robot):
    """The same through all of camera.launch.py; then the chain with no input."""
    robot.launch("camera", **method())
    feed = Feed(robot, kinect())
    yield from at_30_hz(robot, feed, STAGES)
    heard = [robot.listen(f"upsample/{key}") for key in ("depth", "confidence")]
    stamp = max(robot.stream(feed.send, lambda: set(stamps(heard[0])) & set(stamps(heard[1]))))
    depth, confidence = (pixels(messages[stamps(messages).index(stamp)]) for messages in heard)
    given = resize_nearest(feed.depths[feed.sent.index(stamp) % len(feed.depths)], VGA)
    guessed, measured = confidence[np.isnan(given) & np.isfinite(depth)] / 255, confidence[np.isfinite(given)] / 255
    yield f"confidence: measured {measured.mean():.2f}, inpainted {guessed.mean():.2f} (at most {guessed.max():.2f})"
    limits = tuple(np.nanpercentile(given, (1, 99)))
    keep_picture("chain", colorize(given, limits), colorize(depth, limits), np.dstack([confidence] * 3))
    processes = [node_process(robot, name) for name in STAGES]
    time.sleep(1.5)
    before = sum(sum(process.cpu_times()[:2]) for process in processes)
    time.sleep(3)
    used = sum(sum(process.cpu_times()[:2]) for process in processes) - before
    yield f"idle: {100 * used / 3:.1f}% of one core for the three nodes"


def one_workload(robot, load, name):
    sensed, transports = load.frame(), {"color_transport": "compressed", "depth_transport": "compressedDepth"}
    values = {"method": name, "threads": args.threads, **(transports if args.compressed else {})}
    if load.task == "complete" and not load.is_scan:
        values["input"] = "depth"
    keys = OUTPUTS if args.every_output else ("depth",)
    heard = [robot.listen(f"{load.task}/{key}", keep=len, raw=True) for key in keys]
    node = robot.start(load.task, values)
    frames = [
        {topic: harness.native(one) for topic, one in each.items()} for each in streams.frames(sensed, args.compressed)
    ]
    frames = cycle(frames)

    def send(stamp):
        for topic, message in next(frames).items():
            message.header = header_message("camera", stamp)
            robot.send(topic, message)

    robot.stream(send, lambda: all(heard) or "Dropped a frame" in node.log, period=0.3)
    robot.until(lambda: node_process(robot, load.task).cpu_percent(0.2) < 20)
    if not all(heard):
        return [node.log.splitlines()[-1]]
    args.unit[load.shape] = measure_unit(load.shape)
    for count in range(len(heard[-1]) + 1, len(heard[-1]) + 31):
        send(time.time_ns())
        robot.until(lambda count=count: len(heard[-1]) >= count, step=0.02)
    time.sleep(0.6)
    return list(costs(robot, [load.task], load.shape))


def workloads(robot):
    """The frames of docs/speed.md, one at a time through their task's node."""
    for name in choose(args.workloads, WORKLOADS):
        for entrant in Contest([args.method] if args.method else []).entrants(WORKLOADS[name].task):
            with closing(Robot()) as own:
                yield f"{name}, {entrant}: {'; '.join(one_workload(own, WORKLOADS[name], entrant))}"


def startup(robot):
    """From starting a warm node to its first output."""
    feed = Feed(robot, embedded())
    for name in STAGES:
        robot.start(name, method()).stop()
        heard, started = robot.listen(f"{name}/depth", keep=stamp_of), time.monotonic()
        node = robot.spawn(name, method())
        robot.stream(feed.send, lambda heard=heard: heard, period=1 / 30)
        yield f"{name}: {time.monotonic() - started:.2f} s"
        node.stop()


def silence(robot):
    """From starting a warm node to the log line that names what is wrong."""
    depth, color = np.ones(SMALL, np.float32), np.zeros((*SMALL, 3), np.uint8)
    Feed(robot, embedded(SMALL))
    robot.start("upsample", method()).stop()
    for cause, send in {
        "nothing publishes": lambda stamp: robot.send("depth/image_raw", image(depth, stamp)),
        "two clocks": lambda stamp: (robot.shoot(stamp, depth), robot.shoot(stamp // 2, color=color)),
        "no transform": lambda stamp: robot.shoot(stamp, depth, color, depth_frame="tof"),
    }.items():
        started, node = time.monotonic(), robot.spawn("upsample", method())
        robot.stream(send, lambda node=node, cause=cause: cause in node.log, period=1 / 30)
        yield f"{cause}: {time.monotonic() - started:.2f} s"
        node.stop()


def compiling(robot):
    """Parameter replies and output at 30 Hz while a newly chosen method compiles."""
    feed, heard = Feed(robot, embedded()), robot.listen("upsample/depth", keep=stamp_of)
    node = robot.start("upsample", {"method": "bicubic"}, environment={"NUMBA_CACHE_DIR": str(robot.folder / "empty")})
    robot.stream(feed.send, lambda: heard)
    assert robot.set("upsample", {"method": SLOW_METHOD}).successful
    first, replies = len(feed.sent), []

    def ask(stamp):
        feed.send(stamp)
        replies.append(reply_time(robot, min_confidence=0.5))

    robot.stream(ask, lambda: f"method {SLOW_METHOD!r} on" in node.log, period=1 / 30)
    out = robot.within(1.0, lambda: heard[-1] == feed.sent[-1]) and len(set(heard) & set(feed.sent[first:]))
    yield f"{out} of {len(replies)} frames out, {megabytes(robot, 'upsample'):.0f} MB"
    yield describe_replies(replies)


def reply_time(robot, **values):
    started = time.monotonic()
    assert robot.set("upsample", values).successful
    return time.monotonic() - started


def describe_replies(seconds):
    """The first reply includes finding the service."""
    return f"replies: median {1000 * np.median(seconds[1:]):.1f} ms, slowest {1000 * max(seconds[1:]):.0f} ms"


def stressed(robot, shape=SMALL, keys=("depth",)):
    """A running upsample node, its camera, and the stamps of its first output."""
    feed = Feed(robot, embedded(shape), (shape[0] // 4, shape[1] // 4))
    heard = [robot.listen(f"upsample/{key}", keep=stamp_of) for key in keys]
    robot.start("upsample", method())
    robot.stream(feed.send, lambda: all(heard))
    return feed, heard[0]


def verdict(robot, feed, heard):
    assert set(heard) <= set(feed.sent), "an output carries a stamp that no input had"
    assert "Traceback" not in robot.logs(), robot.logs()
    assert robot.processes[0].stop() == 0
    return "every output has its input's stamp; clean exit"


def memory(robot):
    """10,000 frames with every output subscribed."""
    feed, heard = stressed(robot, keys=sorted(OUTPUTS, key=lambda key: key != "stats"))
    sizes, out = [], 0
    for _ in range(10):
        out += sum(bool(feed.step(heard)) for _ in range(1000))
        sizes.append(f"{megabytes(robot, 'upsample'):.1f}")
    yield f"{out} frames out; MB after each thousand: {', '.join(sizes)}"
    yield verdict(robot, feed, heard)


def overload(robot):
    """Input at three times what a slow method can do."""
    feed, heard = stressed(robot, VGA)
    stats = robot.listen("upsample/stats")
    assert robot.set("upsample", {"method": SLOW_METHOD}).successful
    robot.processes[0].says(f"method {SLOW_METHOD!r} on", timeout=harness.COMPILE_TIME)
    robot.stream(feed.send, lambda: len(stats) > 5, period=0.5)
    rate = 3 / np.median([one.processing_time for one in stats[-5:]])
    stats.clear()
    sent = feed.play(rate, args.seconds)
    processing = np.median([one.processing_time for one in stats])
    typical, high = np.percentile([one.latency for one in stats], (50, 95)) / processing
    yield f"{rate:.0f} Hz in, {len(stats)} of {len(sent)} out, {1000 * processing:.0f} ms each"
    yield f"latency in processing times: median {typical:.2f}, 95% {high:.2f}"
    yield verdict(robot, feed, heard)


def restart(robot):
    """The camera's process killed with SIGKILL and started again, five times."""
    heard, waits = robot.listen("upsample/depth", keep=stamp_of), []
    node = robot.start("upsample", method())
    for _ in range(5):
        started, camera = time.time_ns(), robot.spawn("scene")
        robot.until(lambda started=started: sum(stamp > started for stamp in heard) >= 5)
        waits.append(f"{min(stamp - started for stamp in heard if stamp > started) / 1e9:.1f}")
        camera.child.kill()
    yield f"seconds from each start of the camera to the first frame that comes out: {', '.join(waits)}"
    yield f"exit status {node.stop()}"


def jumps(robot):
    """Stamps going back by a minute, after every 20 frames."""
    feed, heard = stressed(robot)
    start = time.time_ns()
    times = [start - loop * 60 * 10**9 + index * 10**9 // 30 for loop in range(1, 21) for index in range(20)]
    yield f"{sum(bool(feed.step(heard, stamp)) for stamp in times)} of {len(times)} frames out over 20 jumps"
    yield verdict(robot, feed, heard)


def parameters(robot):
    """A parameter changed before every frame, the method among them."""
    feed, heard = stressed(robot)
    choices = {
        "method": ("bicubic", robot.get("upsample", "method")),
        "output_encoding": ("16UC1", "32FC1"),
        "max_range": (3.0, 0.0),
        "queue_size": (3, 10),
        "threads": (1, 2),
        "self_check": (True, False),
    }
    replies, out = [], 0
    for turn in range(100):
        for name, values in choices.items():
            replies.append(reply_time(robot, **{name: values[turn % 2]}))
            out += bool(feed.step(heard))
    yield f"{out} of {len(replies)} frames out"
    yield describe_replies(replies)
    yield verdict(robot, feed, heard)


CASES = {
    case.__name__: case
    for case in (
        kitti,
        upsample,
        outputs,
        chain,
        workloads,
        startup,
        silence,
        compiling,
        memory,
        overload,
        restart,
        jumps,
        parameters,
    )
}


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
