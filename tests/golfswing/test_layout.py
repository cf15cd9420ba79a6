from pathlib import Path

import golfswing


def test_the_package_holds_nothing_that_stock_datasets_would_serve_as_data():
    # In a checkout, datasets.load_dataset("golfswing") reads this folder.
    suffixes = {path.suffix for path in Path(golfswing.__file__).parent.rglob("*") if path.is_file()}
    assert suffixes <= {".py", ".pyc", ".typed", ".html"}
