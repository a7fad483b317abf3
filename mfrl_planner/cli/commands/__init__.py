"""The commands of `mfrl` other than `plan` and `vehicle`."""
