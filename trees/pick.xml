<!-- Pick an object up. A slip moves it, so each attempt starts with a fresh detection. -->
<root BTCPP_format="4">
  <BehaviorTree ID="Pick">
    <RetryUntilSuccessful name="pick" num_attempts="{attempts}">
      <Sequence name="attempt">
        <Detect label="{object}" position="{seen_at}"/>
        <Grasp position="{seen_at}"/>
      </Sequence>
    </RetryUntilSuccessful>
  </BehaviorTree>
</root>
