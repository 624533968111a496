"""The checkers of the code exercises, one module a chapter."""
