<!-- Drive to `goal` with Nav2's planner and controller, planning again twice a second. -->
<root BTCPP_format="4">
  <BehaviorTree ID="Navigate">
    <RecoveryNode name="keep_trying" number_of_retries="3">
      <PipelineSequence name="plan_and_drive">
        <ControllerSelector default_controller="Straight" selected_controller="{controller}"/>
        <RateController hz="2">
          <ComputePathToPose name="plan" goal="{goal}" path="{path}" error_code_id="{plan_error}" server_timeout="30000"/>
        </RateController>
        <FollowPath name="drive" path="{path}" controller_id="{controller}" server_timeout="30000"/>
      </PipelineSequence>
      <Sequence name="recover">
        <WouldAPlannerRecoveryHelp error_code="{plan_error}"/>
        <!-- First forget old obstacles. If that was not it, give a real one time to leave. -->
        <RoundRobin>
          <ClearEntireCostmap name="clear" service_name="global_costmap/clear_entirely_global_costmap" server_timeout="30000"/>
          <Sleep name="give_way" msec="500"/>
        </RoundRobin>
      </Sequence>
    </RecoveryNode>
  </BehaviorTree>
</root>
