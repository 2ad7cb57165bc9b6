<!-- What the relays do: echo `ping`, and cancel the goal when `allowed` turns false. -->
<root BTCPP_format="4">
  <BehaviorTree ID="React">
    <Parallel>
      <Repeat num_cycles="-1">
        <Sequence>
          <RosSubscribe topic="ping" type="std_msgs/msg/UInt32" fresh="true" message.data="{count}"/>
          <RosPublish topic="pong" type="std_msgs/msg/UInt32" message.data="{count}"/>
        </Sequence>
      </Repeat>
      <ReactiveSequence>
        <RosSubscribe topic="allowed" type="std_msgs/msg/Bool" wait="true" message.data="{allowed}"/>
        <Precondition if="allowed" else="RUNNING">
          <AlwaysSuccess/>
        </Precondition>
        <RosAction action="work" type="test_msgs/action/Fibonacci"/>
      </ReactiveSequence>
    </Parallel>
  </BehaviorTree>
</root>
