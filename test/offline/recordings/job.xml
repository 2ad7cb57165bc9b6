<!-- The tree of version_1.mcap, which test/ros/test_recordings.py recorded. -->
<root BTCPP_format="4" main_tree_to_execute="Job">
  <BehaviorTree ID="Job">
    <Sequence name="job">
      <RosSubscribe name="listen" topic="order" type="std_msgs/msg/Int32" message.data="{order}" wait="true" qos="latched"/>
      <RosService name="ask" service="worker/books" type="std_srvs/srv/Trigger" server_timeout_ms="60000"/>
      <Work name="first" order="{order}" _while="allowed"/>
      <Work name="second" order="5"/>
      <RosPublish name="tell" topic="~/done" type="std_msgs/msg/Int32" message.data="{order}" qos="latched"/>
    </Sequence>
  </BehaviorTree>
  <BehaviorTree ID="Double">
    <Sequence>
      <Script code="twice := goal.order * 2; feedback.sequence[0] := 1; result.sequence[0] := twice"/>
      <Sleep name="wait" msec="1000000" _skipIf="twice != 0"/>
    </Sequence>
  </BehaviorTree>
</root>
