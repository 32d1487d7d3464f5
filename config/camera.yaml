# Any depth camera with rectified images. Copy this file, edit it, and pass it as preset:=/path/to/yours.yaml.

# Read by the launch files. Each camera_info is looked for beside its image, unless depth_info or color_info names it.
/launch:
  ros__parameters:
    depth: depth/image_rect
    color: color/image_rect

# For every stage. Keep to this one section: ROS would put a named one, such as /**/upsample, above a params_file's /**.
/**:
  ros__parameters:
    use_color: true
    depth_unit: 0.001
    output_encoding: "32FC1"
