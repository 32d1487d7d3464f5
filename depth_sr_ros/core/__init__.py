"""Arrays in, arrays out: no ROS, and no files but models."""
