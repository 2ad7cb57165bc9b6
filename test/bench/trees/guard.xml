<!-- Fails if the robot leaves its area or goes too fast, and succeeds when the battery is low. -->
<root BTCPP_format="4">
  <BehaviorTree ID="Guard">
    <ReactiveSequence>
      <ScriptCondition name="localized" code="age(odom) &lt; 0.5"/>
      <ScriptCondition name="in_area"
                       code="hypot(odom.pose.pose.position.x, odom.pose.pose.position.y) &lt; 6"/>
      <ScriptCondition name="slow" code="abs(odom.twist.twist.linear.x) &lt; 1"/>
      <ScriptCondition name="steady" code="abs(odom.twist.twist.angular.z) &lt; 0.5"/>
      <Precondition name="drained" if="battery.percentage &lt; 0.2" else="RUNNING">
        <AlwaysSuccess/>
      </Precondition>
    </ReactiveSequence>
  </BehaviorTree>
</root>
