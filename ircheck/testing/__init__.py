"""The pytest front: `plugin` has the hooks, and loads the rest only for tests that use ircheck."""
