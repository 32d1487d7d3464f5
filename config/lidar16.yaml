# A 16-beam LiDAR under the velodyne driver's name, beside an unrectified camera under usb_cam's.
/launch:
  ros__parameters:
    points: /velodyne_points
    color: /image_raw

/**:
  ros__parameters:
    color_rectified: false
    # With odometry on /tf, 3 or more fills the gaps between the rings with earlier scans.
    sweeps: 1
    fixed_frame: odom
