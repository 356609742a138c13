"""Checking data with Great Expectations."""
