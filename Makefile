# Each target sets up what is missing, in .ros/. See docs/install.md.
SHELL := bash
ros := source scripts/env.bash &&

.PHONY: build demo quick test lint api dist dist-wheel dist-deb bench bench-engine bench-node bench-bags bench-declared bench-plugins bench-exploration bench-demo soak

build:
	$(ros) cargo build

demo:
	$(ros) cargo build --bin tickwood_node --no-default-features --features ros
	scripts/with-interfaces --only nav2_msgs scripts/demo.py "$${CARGO_TARGET_DIR:-target}/debug/tickwood_node"

quick:
	cargo test --no-default-features --features cli

test:
	$(ros) cargo test
	$(ros) cargo build --bins --examples
	scripts/with-interfaces python3 -m pytest

lint:
	cargo fmt --check
	$(ros) cargo clippy --all-targets -- -D warnings
	$(ros) cargo clippy --test nav2_stock --test api -- -D warnings
	$(ros) ruff check && ruff format --check && mypy
	$(ros) clang-format --dry-run --Werror $$(find src test -name "*.[ch]pp")

# Apart from `test`, because rustdoc's JSON changes with the version of Rust.
api:
	$(ros) RUSTDOC=test/surface/rustdoc cargo rustdoc --lib
	$(ros) cargo test --test api

dist: dist-wheel dist-deb

# maturin refuses a program that needs more than manylinux2014 has, and auditwheel must agree.
dist-wheel: .ros/wheel/requirements.txt
	rm -f dist/*.whl
	scripts/third_party_licenses.py >LICENSE-THIRD-PARTY
	source .ros/wheel/bin/activate && maturin build --release --zig --compatibility manylinux2014 --out dist
	.ros/wheel/bin/auditwheel show --json dist/*.whl | grep '"overall_tag": "manylinux_2_17_'

dist-deb:
	rm -f dist/*.deb
	$(ros) scripts/build_deb.py dist --release

.ros/wheel/requirements.txt: scripts/requirements-wheel.txt
	python3 -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	cp $< $@

# One after another, so that none disturbs the next. See docs/performance.md.
bench:
	$(MAKE) --jobs=1 --keep-going bench-engine bench-node bench-bags bench-declared bench-plugins bench-exploration bench-demo

bench-engine:
	cargo build --release --no-default-features --example tick_bench --example by_hand
	$(ros) test/bench/engine.py $(if $(PEER),--peer $(PEER))

bench-node:
	$(ros) cargo build --release --bin tickwood_node --example relay
	$(ros) test/bench/node.py

bench-bags:
	cargo build --release --no-default-features --features cli
	$(ros) test/bench/bags.py

bench-declared:
	cargo build --release --no-default-features --features cli
	$(ros) test/bench/declared.py

bench-plugins:
	cargo build --release --no-default-features --features cli --bins --example round_trip
	$(ros) test/bench/plugins.py

bench-exploration:
	cargo build --release --no-default-features --features cli
	$(ros) test/bench/exploration.py

bench-demo:
	test/bench/fresh_clone.py

# It needs root. See docs/performance.md.
soak:
	$(ros) cargo build --release --bin tickwood_node
	$(ros) test/bench/soak.py
