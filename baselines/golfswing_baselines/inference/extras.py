"""Saying what to install, where a package is missing."""

from importlib.util import find_spec

from golfswing_schemas.errors import GolfSwingError


def require_extra(who: str = "This command needs") -> None:
    """Refuse to go on without the extra `baselines`. `who` starts the message."""
    if missing := [name for name in ("torch", "torchvision", "accelerate") if find_spec(name) is None]:
        raise GolfSwingError(
            f"{who} {', '.join(missing)}. Install the extra: in golfswing's folder, run "
            'pip install ".[baselines]"'
        )


def require_onnx(package: str) -> None:
    """`package` is onnx or onnxruntime. pip leaves both out where ONNX Runtime has no build."""
    if find_spec(package) is None:
        raise GolfSwingError(
            f"This needs {package}, which golfswing installs on Python 3.11 to 3.14. Use one of those, or "
            f"run: pip install {package}\nWith the extra `baselines`, `run` also takes checkpoints on torch."
        )
