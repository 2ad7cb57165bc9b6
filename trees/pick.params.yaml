/**/tickwood:
  ros__parameters:
    blackboard:
      object: cup
      attempts: 3
