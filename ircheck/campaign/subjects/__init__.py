"""What is under test: finding a user's pass or target, and calling it so that it can do no harm."""
