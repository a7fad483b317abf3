"""The limits that a plan must satisfy, their barriers, and the checker."""
