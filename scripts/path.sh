# Sourced with the workspace (see colcon.pkg), so that `tickwood` is a command.
# cargo-ament-build installs programs only where `ros2 run` looks.
case :$PATH: in
  *":$COLCON_CURRENT_PREFIX/lib/tickwood:"*) ;;
  *) export PATH="$COLCON_CURRENT_PREFIX/lib/tickwood:$PATH" ;;
esac
