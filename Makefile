.PHONY: setup demo test lint

setup:
	@scripts/setup

demo: setup
	cargo build --workspace --locked
	rm -rf target/demo
	cargo run --quiet --locked --bin clew -- target/demo -f examples/demo.clew

test: setup
	cargo test --workspace --locked

lint: setup
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	scripts/lint-python
