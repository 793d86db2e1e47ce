"""The kinds of statement and expression in generated programs. `generators/grammar.py` lists them."""
