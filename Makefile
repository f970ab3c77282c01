.PHONY: setup demo test test-trainer lint quality weights dist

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

# It installs torch, which takes several GB.
test-trainer: setup
	CLEW_PYTHON_ENV=trainer scripts/test-python tests/trainer

lint: setup
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	cargo check -p clewdb --no-default-features --locked
	scripts/lint-python
	scripts/lint-page
	scripts/check-licences

# DATA is the folder of benchmark data that docs/benchmarks.md describes.
quality: setup
	python3 benches/quality.py $(or $(DATA),$(error give DATA=folder)) $(FLAGS)

weights: setup
	python3 benches/weights.py $(or $(DATA),$(error give DATA=folder)) $(FLAGS)

dist: setup
	scripts/dist
