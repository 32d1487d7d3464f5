"""The ROS 2 nodes: topics, parameters, time and TF."""
