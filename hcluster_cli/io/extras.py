"""The libraries for workbooks, which are installed only with the extra `excel`."""

from importlib.util import find_spec

from hcluster_cli.errors import HclusterError


def require_extra(module: str, job: str) -> None:
    """Raise an error that says what to install, unless the module is there."""
    if not find_spec(module):
        raise HclusterError(
            f"{job} needs the extra hcluster-cli[excel]. "
            "Install it with: pip install python-calamine xlsxwriter"
        )
