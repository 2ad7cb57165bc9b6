# `source scripts/env.bash` gives this shell the environment that `make` builds and tests in,
# setting up what is missing first.
TICKWOOD_ENV=$("$(dirname "${BASH_SOURCE[0]}")/setup") &&
  export TICKWOOD_ENV &&
  source "$TICKWOOD_ENV/setup.sh"
