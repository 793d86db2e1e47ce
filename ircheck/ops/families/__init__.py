"""The declarations of our operators, a file for each family."""
