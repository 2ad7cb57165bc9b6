/**/tickwood:
  ros__parameters:
    blackboard:
      navigation_allowed: true
