"""The shipped agents. Run one with `cuecard chat NAME`."""
