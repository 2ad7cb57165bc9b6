<!-- Visit each place of the route. On a low battery, recharge and carry on to the same place. -->
<root BTCPP_format="4">
  <BehaviorTree ID="Patrol">
    <ReactiveSequence name="patrol">
      <!-- Checked on every tick. Once recharging, the Fallback stays there until that is done. -->
      <Fallback name="stay_charged">
        <ScriptCondition name="battery_ok" code="battery.percentage >= low_battery"/>
        <Sequence name="recharge">
          <WaitForCancels/>
          <NavigateTo name="return_to_dock" place="dock"/>
          <Dock/>
          <Precondition name="charged" if="battery.percentage >= enough_battery" else="RUNNING">
            <RosLog text="Charged, resuming the patrol"/>
          </Precondition>
        </Sequence>
      </Fallback>
      <ForEach name="route" items="{route}" item="{waypoint}" resume="true">
        <NavigateTo name="visit" place="{waypoint}"/>
      </ForEach>
    </ReactiveSequence>
  </BehaviorTree>
</root>
