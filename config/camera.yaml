# Any depth camera with rectified images. Copy this file, edit it, and pass it as preset:=/path/to/yours.yaml.

# Read by the launch files. Each camera_info is looked for beside its image, unless depth_info or color_info names it.
/launch:
  ros__parameters:
    depth: depth/image_rect
    color: color/image_rect

/**:
  ros__parameters:
    use_color: true
    depth_unit: 0.001

/**/upsample:
  ros__parameters:
    output_encoding: "32FC1"
