import os

# Read when Haystack is imported, which is before any fixture runs.
os.environ["HAYSTACK_TELEMETRY_ENABLED"] = "False"
