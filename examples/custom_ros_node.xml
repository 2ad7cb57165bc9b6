<!-- For custom_ros_node.rs: drive to a point, but stop if the battery runs low. -->
<root BTCPP_format="4">
  <BehaviorTree ID="Errand">
    <Sequence>
      <RosSubscribe topic="battery_state" type="sensor_msgs/msg/BatteryState" wait="true"/>
      <ReactiveSequence>
        <BatteryAbove share="0.2"/>
        <DriveTo x="2.0" y="1.0" remaining="{remaining}"/>
      </ReactiveSequence>
    </Sequence>
  </BehaviorTree>
</root>
