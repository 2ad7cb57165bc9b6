<!-- What `bare forward` does: pass a served goal on. -->
<root BTCPP_format="4">
  <BehaviorTree ID="Forward">
    <RosAction action="work" type="test_msgs/action/Fibonacci" goal="{goal}" result="{result}"/>
  </BehaviorTree>
</root>
