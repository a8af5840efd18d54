import sys

# It forks, and uses the limits and permissions of Unix.
collect_ignore = ["test_upgrading.py"] if sys.platform == "win32" else []
