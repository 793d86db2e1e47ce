import os

from hypothesis import settings

pytest_plugins = ["pytester"]
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# Choose another with --hypothesis-profile. Only the seeded one does without the example database.
settings.register_profile("seeded", max_examples=100, derandomize=True, deadline=None)
settings.register_profile("explore", max_examples=2_000, derandomize=False, deadline=None)
settings.register_profile("night", max_examples=200_000, derandomize=False, deadline=None)
settings.load_profile("seeded")
