# A time-of-flight camera beside a colour camera, neither rectified, under the Azure Kinect driver's names.
/launch:
  ros__parameters:
    depth: /depth/image_raw
    color: /rgb/image_raw

/**:
  ros__parameters:
    depth_rectified: false
    color_rectified: false
