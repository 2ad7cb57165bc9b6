# Names, types and order are those of Nav2 1.3, so that either package can talk to the other.
builtin_interfaces/Time timestamp
string node_name
uint16 uid
string previous_status
string current_status
