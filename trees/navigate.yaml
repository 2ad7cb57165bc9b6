libraries: [nav2]
