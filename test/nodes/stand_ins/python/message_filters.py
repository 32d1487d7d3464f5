"""Stand-in for ROS 2's message_filters, with the habits that matter here: first match wins, lowest stamp is evicted."""

from rclpy.duration import Duration
from rclpy.time import Time


class SimpleFilter:
    def __init__(self):
        self._listeners = []

    def registerCallback(self, callback, *extra):
        self._listeners.append((callback, extra))

    def signalMessage(self, *messages):
        for callback, extra in self._listeners:
            callback(*messages, *extra)


class ApproximateTimeSynchronizer(SimpleFilter):
    def __init__(self, sources, queue_size, slop, /):
        super().__init__()
        self.slop = Duration(seconds=slop)
        self.queues = [{} for _ in sources]
        self._size = queue_size
        for source, queue in zip(sources, self.queues, strict=True):
            source.registerCallback(self._add, queue)

    def _add(self, message, own):
        stamp = Time.from_msg(message.header.stamp).nanoseconds
        own[stamp] = message
        if len(own) > self._size:
            own.pop(min(own))
        if stamp not in own or not all(self.queues):
            return
        nearest = [min(queue, key=lambda other: abs(other - stamp)) for queue in self.queues]
        if max(nearest) - min(nearest) < self.slop.nanoseconds:
            self.signalMessage(*(queue.pop(key) for queue, key in zip(self.queues, nearest, strict=True)))
