PYTHON ?= python3
LOWEST_TESTS = tests/test_docs.py tests/golfswing/format_1 tests/baselines/test_checkpoints.py
MODELS = baselines/golfswing_baselines/models
# With these, glibc keeps freed memory. Else a step on a CPU spends much of its time on page faults.
TRAIN = MALLOC_TRIM_THRESHOLD_=16000000000 MALLOC_MMAP_MAX_=0 .venv/bin/python -m

.PHONY: test test-quick test-newest test-lowest sample schemas graphs ray-lifter mobile-pose

test: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports
	OMP_NUM_THREADS=1 .venv/bin/pytest -n 2 --dist loadfile

test-quick: .venv/installed
	OMP_NUM_THREADS=1 .venv/bin/pytest -q -n 2 --dist loadfile -m "not slow"

# The README's sample and the tests that need no torch, installed by git with the newest dependencies.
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

# After a change to a shipped network's code. New weights need no new graph.
graphs: .venv/installed
	.venv/bin/python -m golfswing_baselines.checkpoints.tracing

# These two train new weights from nothing, and resume if stopped. See docs/reference/models.md.
# PHOTOS is the folder of photographs, and OPTIONS goes to the script, as in OPTIONS="--workers 14".
mobile-pose: .venv/installed runs/bodies.json
	$(TRAIN) golfswing_baselines.models.mobile_pose.training.pretraining $(PHOTOS) runs/bodies.json runs/$@-pretraining $(OPTIONS)
	cp runs/$@-pretraining/weights.safetensors $(MODELS)/mobile_pose/

ray-lifter: .venv/installed
	$(TRAIN) golfswing_baselines.models.ray_lifter.training.pretraining runs/$@-pretraining $(OPTIONS)
	cp runs/$@-pretraining/weights.safetensors $(MODELS)/ray_lifter/

# MediaPipe needs Python 3.11 or 3.12, and an older numpy than ours.
runs/bodies.json:
	$(PYTHON) -m venv .venv-mediapipe
	.venv-mediapipe/bin/pip install --quiet mediapipe==0.10.21
	mkdir -p runs
	.venv-mediapipe/bin/python -P $(MODELS)/mobile_pose/training/label_bodies.py $(PHOTOS) $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable ".[dev]"
	touch $@

.venv-sample/installed: pyproject.toml
	$(PYTHON) -m venv .venv-sample
	.venv-sample/bin/pip install --quiet --editable .
	touch $@
