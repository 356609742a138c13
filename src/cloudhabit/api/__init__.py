"""The Python calls. `cloudhabit` itself offers each of them."""
