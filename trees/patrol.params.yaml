/**/tickwood:
  ros__parameters:
    blackboard:
      route: [door, shelves, window]
      low_battery: 0.2
      enough_battery: 0.8
