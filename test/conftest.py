import os
from pathlib import Path

import pytest
from hypothesis import settings

from depth_sr_ros.core import process

process.prepare()

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_dir():
    """The folder of real recordings and benchmark sets. Tests that read it are skipped without it."""
    folder = os.environ.get("DEPTH_SR_DATA")
    if not folder:
        pytest.skip("set DEPTH_SR_DATA to run the tests on real data")
    return Path(folder)
