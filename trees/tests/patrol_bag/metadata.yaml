rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 13348539312
  files:
  - duration:
      nanoseconds: 13348539312
    message_count: 496
    path: patrol_bag.mcap
    starting_time:
      nanoseconds_since_epoch: 1798227034276796970
  message_count: 496
  relative_file_paths:
  - patrol_bag.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 1798227034276796970
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 251
    topic_metadata:
      name: /battery_state
      offered_qos_profiles: []
      serialization_format: cdr
      type: sensor_msgs/msg/BatteryState
      type_description_hash: 
        RIHS01_4bee5dfce981c98faa6828b868307a0a73f992ed0789f374ee96c8f840e69741
  - message_count: 245
    topic_metadata:
      name: /odom
      offered_qos_profiles: []
      serialization_format: cdr
      type: nav_msgs/msg/Odometry
      type_description_hash: 
        RIHS01_3cc97dc7fb7502f8714462c526d369e35b603cfc34d946e3f2eda2766dfec6e0
  version: 9
