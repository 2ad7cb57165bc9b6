<!-- Drive to the loading area for as long as navigation is allowed, and report the arrival. -->
<root BTCPP_format="4">
  <BehaviorTree ID="Mission">
    <Sequence name="mission">
      <Script name="reset" code="finished := false; cancelled := false"/>
      <NavigateToGoal goal="loading_area"
                      _while="navigation_allowed"
                      _onSuccess="finished := true"
                      _onHalted="cancelled := true"/>
      <ScriptCondition name="arrived" code="finished"/>
      <ReportArrival/>
    </Sequence>
  </BehaviorTree>
</root>
