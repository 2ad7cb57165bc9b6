# Builds and tries the packages. For a tag, it also attaches them to a GitHub release.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUST_VERSION: "1.95"

jobs:
  test:
    uses: ./.github/workflows/test.yml

  wheel:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUST_VERSION" --profile minimal && rustup default "$RUST_VERSION"
      - run: make dist-wheel
      - name: Install the wheel and run the example tests
        run: |
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install dist/*.whl
          env -i "$RUNNER_TEMP/venv/bin/tickwood" test trees/tests
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}
          path: dist/*.whl
          if-no-files-found: error

  # The container decides which Ubuntu the package is for.
  deb:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
        distro: [humble, jazzy]
    runs-on: ${{ matrix.runner }}
    container: ros:${{ matrix.distro }}-ros-base
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      # The image has every ROS package that the build needs.
      - name: Install Rust and Python's venv module
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends curl python3-dev python3-venv
          curl --proto '=https' --fail --silent --show-error https://sh.rustup.rs |
            sh -s -- -y --profile minimal --default-toolchain "$RUST_VERSION"
          echo "$HOME/.cargo/bin" >>"$GITHUB_PATH"
      - run: source /opt/ros/${{ matrix.distro }}/setup.bash && make dist-deb
      - uses: actions/upload-artifact@v4
        with:
          name: deb-${{ matrix.distro }}-${{ matrix.runner }}
          path: dist/*.deb
          if-no-files-found: error

  # In a smaller image, with no build tools, so that a missing dependency shows.
  try-deb:
    needs: deb
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
        distro: [humble, jazzy]
    runs-on: ${{ matrix.runner }}
    container: ros:${{ matrix.distro }}-ros-core
    timeout-minutes: 15
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: deb-${{ matrix.distro }}-${{ matrix.runner }}
      - run: apt-get update && apt-get install --yes --no-install-recommends ./*.deb
      - name: Run the example tests, the demo and the navigator
        run: |
          source /opt/ros/${{ matrix.distro }}/setup.bash
          tickwood test "$(ros2 pkg prefix --share tickwood)/trees/tests"
          ros2 launch tickwood demo.launch.py | tee demo.log
          grep "Arrived at the loading area" demo.log
          ros2 run tickwood tickwood_navigator &
          ros2 service call /bt_navigator/change_state lifecycle_msgs/srv/ChangeState \
            "{transition: {label: configure}}" | grep "success=True"

  publish:
    if: github.ref_type == 'tag'
    needs: [test, wheel, try-deb]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Check that Cargo.toml and package.xml have the tag's version
        run: ls tickwood-"${GITHUB_REF_NAME#v}"-*.whl ros-*-tickwood_"${GITHUB_REF_NAME#v}"-*.deb
      - run: sha256sum -- *.whl *.deb >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ./*.whl ./*.deb SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
