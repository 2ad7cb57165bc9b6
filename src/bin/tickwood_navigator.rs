//! The stand-in for Nav2's `bt_navigator`.

fn main() -> std::process::ExitCode {
    tickwood::ros::navigator_main(tickwood::Registry::new())
}
