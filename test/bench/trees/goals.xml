<!-- One goal after another. -->
<root BTCPP_format="4">
  <BehaviorTree ID="Goals">
    <Sequence>
      <RosSubscribe topic="allowed" type="std_msgs/msg/Bool" wait="true"/>
      <Repeat num_cycles="10000">
        <RosAction action="work" type="test_msgs/action/Fibonacci" goal.order="5"
                   feedback="{feedback}" result="{result}"/>
      </Repeat>
    </Sequence>
  </BehaviorTree>
</root>
