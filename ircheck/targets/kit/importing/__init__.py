"""Builds our expressions for an importer, whose compiler may know sizes less well than we do."""
