"""What authors write with, and its static checks."""
