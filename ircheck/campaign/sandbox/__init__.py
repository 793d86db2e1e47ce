"""A `process` that we can lose: a `worker` under its `keeper`, with a `board` that says what it is doing."""
