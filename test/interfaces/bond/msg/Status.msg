# Names, types and order are those of bond 4, so that either package can talk to the other.
std_msgs/Header header
string id
string instance_id
bool active
float32 heartbeat_timeout
float32 heartbeat_period
