"""From a request to its outputs. `run.py` knows the order; each other file is one step."""
