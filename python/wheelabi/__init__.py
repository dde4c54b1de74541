"""Tells, without running it, whether the native code in a wheel will load.

report = wheelabi.check("dist")
assert report.ok, str(report)
"""

from wheelabi._check import Error, Finding, Report, Result, check

__all__ = ["Error", "Finding", "Report", "Result", "check"]
