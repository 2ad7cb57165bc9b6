/**/tickwood:
  ros__parameters:
    blackboard:
      goal:
        header: {frame_id: map}
        pose:
          position: {x: 2.0, y: 1.0}
