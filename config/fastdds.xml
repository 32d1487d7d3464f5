<?xml version="1.0" encoding="UTF-8"?>
<!--
  Shared memory large enough for images. Fast DDS's own segment is 0.5 MB, less than one VGA colour frame.
  Give it to the camera's driver too:  export FASTRTPS_DEFAULT_PROFILES_FILE=/path/to/fastdds.xml

  No network transport is named here on purpose. Fast DDS or ROS adds one after ours, so other hosts stay reachable
  exactly as far as ROS_AUTOMATIC_DISCOVERY_RANGE and ROS_LOCALHOST_ONLY allow.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>33554432</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_images" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_shared_memory</transport_id>
      </userTransports>
      <!-- A restarted process often misses the first reply to its announcement, and would wait 3 s for the next. -->
      <builtin>
        <discovery_config>
          <leaseAnnouncement>
            <sec>0</sec>
            <nanosec>500000000</nanosec>
          </leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
