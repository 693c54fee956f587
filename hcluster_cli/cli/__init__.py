"""The click commands. Nothing here imports NumPy or pandas until a job runs."""
