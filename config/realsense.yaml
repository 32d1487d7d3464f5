# RealSense D400 under realsense2_camera's default names. Leave align_depth off: the nodes register through TF.
/launch:
  ros__parameters:
    depth: /camera/camera/depth/image_rect_raw
    color: /camera/camera/color/image_raw

/**:
  ros__parameters:
    depth_unit: 0.001
    color_rectified: false
