"""A tool bundle for SWE-agent. This folder is copied into the task's container."""
