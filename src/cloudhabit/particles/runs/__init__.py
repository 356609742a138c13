"""One call of `extract` or `classify`: its batches, its journal and its output."""
