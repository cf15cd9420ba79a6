PYTHON ?= python3
LOWEST_TESTS = tests/test_docs.py tests/golfswing/format_1 tests/baselines/test_checkpoints.py

.PHONY: test test-newest test-lowest sample schemas ray-lifter mobile-pose

test: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports
	OMP_NUM_THREADS=1 .venv/bin/pytest -n 2 --dist loadfile

# The README's sample and the tests that need no torch, from an install by git with the newest dependencies.
test-newest:
	$(PYTHON) -m venv --clear .venv-newest
	.venv-newest/bin/pip install --quiet "golfswing[test] @ git+file://$(CURDIR)"
	cd .venv-newest && GOLFSWING_HOME=home bin/golfswing-build sample
	OMP_NUM_THREADS=1 .venv-newest/bin/pytest -q -n 2 --dist loadfile

# A short run with each dependency at the lowest version that pyproject.toml allows.
test-lowest:
	$(PYTHON) -m venv --clear .venv-lowest
	.venv-lowest/bin/pip install --quiet uv
	.venv-lowest/bin/uv pip install --quiet --python .venv-lowest --resolution lowest-direct ".[baselines,dask,rerun]"
	.venv-lowest/bin/uv pip install --quiet --python .venv-lowest hatchling hypothesis pytest pytest-xdist
	OMP_NUM_THREADS=1 .venv-lowest/bin/pytest -q --disable-warnings -n 2 --dist loadfile $(LOWEST_TESTS)

# The base install is enough for this, and much smaller.
sample: .venv-sample/installed
	.venv-sample/bin/golfswing-build sample

schemas: .venv/installed
	.venv/bin/python -m golfswing_schemas.json_schemas schemas

# Remakes the weights that come with the package. See docs/reference/ray-lifter.md.
ray-lifter: .venv/installed
	mkdir -p runs
	git show 80fd9ac:baselines/golfswing_baselines/weights/ray-lifter.safetensors > runs/first-stage.safetensors
	OMP_NUM_THREADS=1 .venv/bin/python -m golfswing_baselines.models.ray_lifter.training.pretraining runs/ray-lifter.safetensors \
		--init runs/first-stage.safetensors --average --minutes 7 --golfers 600 --batch-size 32 --learning-rate 0.0005
	mv runs/ray-lifter.safetensors baselines/golfswing_baselines/weights/

# PHOTOS is the folder of photographs. MediaPipe needs Python 3.11 or 3.12. See docs/reference/mobile-pose.md.
mobile-pose: .venv/installed
	$(PYTHON) -m venv .venv-mediapipe
	.venv-mediapipe/bin/pip install --quiet mediapipe==0.10.21
	mkdir -p runs/pretraining
	.venv-mediapipe/bin/python -P baselines/golfswing_baselines/pretraining/label_bodies.py $(PHOTOS) runs/pretraining/bodies.json
	OMP_NUM_THREADS=1 .venv/bin/python -m golfswing_baselines.pretraining runs/pretraining/simulated.safetensors --minutes 9
	OMP_NUM_THREADS=1 .venv/bin/python -m golfswing_baselines.pretraining runs/pretraining/real.safetensors --minutes 50 \
		--start runs/pretraining/simulated.safetensors --first-golfer 100000 \
		--photos $(PHOTOS) --bodies runs/pretraining/bodies.json
	.venv/bin/python -m golfswing_baselines.models.mobile_pose.training.ship real runs/pretraining/real.safetensors

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable ".[dev]"
	touch $@

.venv-sample/installed: pyproject.toml
	$(PYTHON) -m venv .venv-sample
	.venv-sample/bin/pip install --quiet --editable .
	touch $@
