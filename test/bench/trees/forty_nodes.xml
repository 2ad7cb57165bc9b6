<!-- 40 nodes. While the goal runs, each tick visits all but the first script. -->
<root BTCPP_format="4" main_tree_to_execute="FortyNodes">
  <BehaviorTree ID="FortyNodes">
    <Sequence>
      <Script code="ticks := 0"/>
      <ReactiveSequence>
        <Script code="ticks += 1"/>
        <RosSubscribe topic="allowed" type="std_msgs/msg/Bool" wait="true" message="{allowed}"/>
        <ScriptCondition code="allowed.data"/>
        <ScriptCondition code="ticks > 0"/>
        <SubTree ID="Check" _autoremap="true"/>
        <SubTree ID="Check" _autoremap="true"/>
        <SubTree ID="Check" _autoremap="true"/>
        <SubTree ID="Check" _autoremap="true"/>
        <SubTree ID="Check" _autoremap="true"/>
        <SubTree ID="Check" _autoremap="true"/>
        <SubTree ID="Check" _autoremap="true"/>
        <SubTree ID="Check" _autoremap="true"/>
        <RosAction action="work" type="test_msgs/action/Fibonacci"/>
      </ReactiveSequence>
    </Sequence>
  </BehaviorTree>
  <BehaviorTree ID="Check">
    <Fallback>
      <ScriptCondition code="!allowed.data"/>
      <ScriptCondition code="sqrt(ticks) > 0.5"/>
    </Fallback>
  </BehaviorTree>
</root>
