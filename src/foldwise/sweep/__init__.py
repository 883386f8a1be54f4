"""The sweep engine: plan, run, select."""
