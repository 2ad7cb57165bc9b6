//! The ROS 2 node, with tickwood's own nodes only.

fn main() -> std::process::ExitCode {
    tickwood::ros::main(tickwood::Registry::new())
}
