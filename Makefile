.PHONY: setup demo test lint quality weights wheel

setup:
	@scripts/setup

demo: setup
	cargo build --workspace --locked
	rm -rf target/demo
	cargo run --quiet --locked --bin clew -- target/demo -f examples/demo.clew

test: setup
	cargo test --workspace --locked
	scripts/test-page
	scripts/test-python

lint: setup
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	scripts/lint-python
	scripts/lint-page
	scripts/check-licences

# DATA is the folder of benchmark data that docs/benchmarks.md describes.
quality: setup
	python3 benches/quality.py $(or $(DATA),$(error give DATA=folder)) $(FLAGS)

weights: setup
	python3 benches/weights.py $(or $(DATA),$(error give DATA=folder)) $(FLAGS)

# It compiles RocksDB into the wheel. RUSTFLAGS keeps out the path of the prebuilt one.
wheel: setup
	RUSTFLAGS= python3 -m pip wheel --no-deps --wheel-dir target/wheels --config-settings maturin.build-args='--compatibility pypi' ./python
