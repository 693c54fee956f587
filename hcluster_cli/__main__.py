"""Runs the command as `python -m hcluster_cli`."""

from hcluster_cli.cli.main import main

if __name__ == "__main__":
    main()
