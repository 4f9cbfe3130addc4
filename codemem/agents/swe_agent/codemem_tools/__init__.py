"""What the executables share. It runs in the container: standard library only, and Python 3.5."""
