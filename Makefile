PYTHON ?= python3

.PHONY: test sample schemas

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

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable ".[dev]"
	touch $@

.venv-sample/installed: pyproject.toml
	$(PYTHON) -m venv .venv-sample
	.venv-sample/bin/pip install --quiet --editable .
	touch $@
