"""Today's TVM."""
