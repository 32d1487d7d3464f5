"""Stand-in for ROS 2's tf2_ros, over the tree that bags are read with. Like tf2, it refuses data ten seconds old."""

from threading import Lock

from geometry_msgs.msg import Quaternion, TransformStamped, Vector3
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from scipy.spatial.transform import Rotation
from tf2_msgs.msg import TFMessage

from depth_sr_ros.frames.errors import MissingTransform
from depth_sr_ros.frames.messages import origin
from depth_sr_ros.recordings.transform_tree import TransformTree


class TransformException(Exception):
    pass


class Buffer:
    def __init__(self):
        self._lock, self._static = Lock(), {}
        self.clear()

    def clear(self):
        with self._lock:
            self._tree, self._newest = TransformTree(), 0
            self._tree.add(TFMessage(transforms=list(self._static.values())), static=True)

    def set_transform(self, link, authority):
        with self._lock:
            self._newest = max(self._newest, origin(link)[1])
            if origin(link)[1] >= self._newest - 10e9:
                self._tree.add(TFMessage(transforms=[link]), static=False)

    def set_transform_static(self, link, authority):
        with self._lock:
            self._static[link.child_frame_id] = link
            self._tree.add(TFMessage(transforms=[link]), static=True)

    def lookup_transform(self, target, source, time):
        with self._lock:
            stamp = time.nanoseconds or self._newest
            try:
                pose = self._tree.lookup(target, source, stamp)
            except MissingTransform as error:
                raise TransformException(error.detail) from error
        found = TransformStamped(child_frame_id=source)
        found.header.frame_id, found.header.stamp = target, Time(nanoseconds=stamp).to_msg()
        shift, turn = pose[:3, 3].tolist(), Rotation.from_matrix(pose[:3, :3]).as_quat().tolist()
        found.transform.translation = Vector3(**dict(zip("xyz", shift, strict=True)))
        found.transform.rotation = Quaternion(**dict(zip("xyzw", turn, strict=True)))
        return found


class TransformListener:
    def __init__(self, buffer, node):
        latched = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        node.create_subscription(TFMessage, "/tf", _storing(buffer.set_transform), 100)
        node.create_subscription(TFMessage, "/tf_static", _storing(buffer.set_transform_static), latched)


def _storing(store):
    return lambda message: [store(link, "listener") for link in message.transforms]
