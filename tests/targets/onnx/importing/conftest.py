import os

import pytest

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
pytest.importorskip("onnxruntime")
