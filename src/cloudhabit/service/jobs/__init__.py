"""Batch jobs: their queue, the threads that run them, and what can be seen of a finished one."""
