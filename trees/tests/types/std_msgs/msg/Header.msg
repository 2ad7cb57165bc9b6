builtin_interfaces/Time stamp
string frame_id
