<root BTCPP_format="4">
  <BehaviorTree ID="OpenDoor">
    <Script code="is_open := true" _failureIf="is_locked"/>
  </BehaviorTree>
</root>
