"""Support vector machines: one kernel matrix, then a solve for each C."""
