# Any LiDAR beside a rectified camera. Copy this file, edit it, and pass it as preset:=/path/to/yours.yaml.

# Read by the launch files. The camera_info is looked for beside its image, unless color_info names it.
/launch:
  ros__parameters:
    points: points
    color: color/image_rect

/**:
  ros__parameters:
    input: points
    use_color: true
    output_encoding: "32FC1"
