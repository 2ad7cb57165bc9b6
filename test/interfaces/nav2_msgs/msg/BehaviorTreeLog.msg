# Names, types and order are those of Nav2 1.3, so that either package can talk to the other.
builtin_interfaces/Time timestamp
BehaviorTreeStatusChange[] event_log
