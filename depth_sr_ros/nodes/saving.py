"""Writes a node's parameters as a ROS parameter file."""

import os
from pathlib import Path
from typing import Any

import yaml

from depth_sr_ros.core.errors import InputError
from depth_sr_ros.frames.config import Config


class _Dumper(yaml.SafeDumper):
    """Quotes every text value: ROS reads more bare words as numbers and booleans than PyYAML does, such as `1e3`."""

    def represent_mapping(self, *arguments: Any, **keywords: Any) -> yaml.MappingNode:
        mapping = super().represent_mapping(*arguments, **keywords)
        for _, value in mapping.value:
            if value.tag.endswith(":str"):
                value.style = '"'
        return mapping


def save_path(config: Config, node_name: str) -> Path:
    """The `save_path` parameter, or a file named after the node in ROS's own folder."""
    default = Path(os.environ.get("ROS_HOME", "~/.ros"), "depth_sr_ros", f"{node_name.strip('/')}.yaml")
    return Path(config["save_path"] or default).expanduser().resolve()


def save(config: Config, node_name: str, path: Path) -> None:
    """Write the node's section of the file at `path`, keeping the others. A failure leaves the file as it was."""
    try:
        sections = (yaml.safe_load(path.read_bytes()) if path.exists() else None) or {}
    except yaml.YAMLError:
        sections = None
    if not isinstance(sections, dict) or not all(isinstance(section, dict) for section in sections.values()):
        raise InputError(f"{path} exists and is not a ROS parameter file: move it, or start with another save_path")
    values = config.values()
    del values["save_path"]
    # ROS applies sections in order, so this one goes last. What else it held, such as QoS overrides, stays.
    earlier = sections.pop(node_name, {}).get("ros__parameters") or {}
    kept = {name: value for name, value in earlier.items() if not any(own.startswith(f"{name}.") for own in values)}
    sections[node_name] = {"ros__parameters": kept | values}
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.write_text(yaml.dump(sections, Dumper=_Dumper, sort_keys=False, allow_unicode=True), "utf-8")
    draft.replace(path)
