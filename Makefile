PYTHON ?= python3

.PHONY: test sample schemas ray-lifter

test: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports
	OMP_NUM_THREADS=1 .venv/bin/pytest -n 2 --dist loadfile

# The base install is enough for this, and much smaller.
sample: .venv-sample/installed
	.venv-sample/bin/golfswing-build sample

schemas: .venv/installed
	.venv/bin/python -m golfswing_schemas.json_schemas schemas

# Remakes the weights that come with the package. See docs/reference/ray-lifter.md.
ray-lifter: .venv/installed
	test -d runs/golfers || .venv/bin/golfswing-build simulate runs/golfers --golfers 800 --swings 1 --no-video
	.venv/bin/golfswing-build run runs/golfers/recipe.toml --out runs/release
	OMP_NUM_THREADS=1 .venv/bin/golfswing-baseline train ray-lifter --init none --keep-last \
		--dataset runs/release --out runs/shipped
	.venv/bin/python -m golfswing_baselines.weights.ship runs/shipped

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable ".[dev]"
	touch $@

.venv-sample/installed: pyproject.toml
	$(PYTHON) -m venv .venv-sample
	.venv-sample/bin/pip install --quiet --editable .
	touch $@
