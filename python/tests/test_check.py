"""Tests `wheelabi.check` of the installed package. `.ci/package` runs it."""

import unittest
from pathlib import Path

import wheelabi

TESTDATA = Path(__file__).resolve().parents[2] / "testdata"
DEMO = next(TESTDATA.glob("demo-*.whl"))
WARNED = next(TESTDATA.glob("fixtures/broken/plugin_lacks_library-*.whl"))


class Check(unittest.TestCase):
    def test_a_fault_is_a_typed_finding(self):
        report = wheelabi.check(DEMO)
        self.assertFalse(report.ok or report)
        (result,), (finding,) = report.results, report.errors
        self.assertEqual((result.verdict, result.best_tag), ("fail", "manylinux_2_24_aarch64"))
        self.assertEqual(finding.code, "undefined-symbol")
        self.assertIn("_ZdlPvm", [symbol["name"] for symbol in finding.json["symbols"]])
        self.assertIn(f"error[undefined-symbol]: {finding.message}", str(report))

    def test_keywords_are_flags(self):
        self.assertTrue(wheelabi.check(str(DEMO), targets="rhel:8", verify=True))
        self.assertTrue(wheelabi.check([DEMO], ignore=["undefined-symbol"]))
        self.assertTrue(wheelabi.check(DEMO, arguments=["--target", "rhel:8"]))
        self.assertEqual(len(wheelabi.check(WARNED).warnings), 1)
        self.assertFalse(wheelabi.check(WARNED, strict=True))
        self.assertTrue(wheelabi.check(WARNED, strict=True, exclude="lib*"))

    def test_an_unused_ignore_belongs_to_no_input(self):
        wheels = sorted(TESTDATA.glob("release/*-cp311-*_x86_64.whl"))
        report = wheelabi.check(wheels, ignore="static-tls", strict=True)
        self.assertEqual([finding.code for finding in report.warnings], ["unused-ignore"])
        self.assertEqual((report.ok, len(report.results)), (False, 2))

    def test_one_wheel_does_not_fail_for_an_ignore_that_others_may_need(self):
        self.assertTrue(wheelabi.check(DEMO, targets="rhel:8", ignore="static-tls", strict=True))

    def test_an_unreadable_input_is_a_result_even_if_named_like_a_flag(self):
        report = wheelabi.check(iter(["--help", WARNED]))
        self.assertEqual([result.verdict for result in report.results], ["unreadable", "pass"])
        self.assertFalse(report.ok)

    def test_wrong_usage_raises(self):
        with self.assertRaisesRegex(wheelabi.Error, "did you mean `ubuntu:22.04`"):
            wheelabi.check(DEMO, targets=["ubunto:22.04"])
        with self.assertRaisesRegex(wheelabi.Error, "nothing to check"):
            wheelabi.check([])


if __name__ == "__main__":
    unittest.main()
