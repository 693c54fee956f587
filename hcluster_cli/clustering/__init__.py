"""The library under the command and the Python interface: check, fit, cut, label and describe.

`settings.py` says what can be asked for, `cluster.py` does it, and `results.py` is what comes back.
"""
