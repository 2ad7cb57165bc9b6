<!-- Echo `ping`, and add up the height of every image. -->
<root BTCPP_format="4">
  <BehaviorTree ID="Images">
    <Sequence>
      <Script code="rows := 0"/>
      <Parallel>
        <Repeat num_cycles="-1">
          <Sequence>
            <RosSubscribe topic="ping" type="std_msgs/msg/UInt32" fresh="true" message.data="{count}"/>
            <RosPublish topic="pong" type="std_msgs/msg/UInt32" message.data="{count}"/>
          </Sequence>
        </Repeat>
        <Repeat num_cycles="-1">
          <RosSubscribe topic="image" type="sensor_msgs/msg/Image" fresh="true"
                        message.height="{height}" _onSuccess="rows += height"/>
        </Repeat>
      </Parallel>
    </Sequence>
  </BehaviorTree>
</root>
