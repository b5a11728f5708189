"""Tests the benchmark's arithmetic and its handling of programs that fail."""

import sys
import unittest

from driver import figures, tables
from driver.child import Child, Failure
from driver.scenarios import TABLES, desktop


def load_marked_at(*times):
    return {"times": times, "cpu": [moment / 10 for moment in times], "batch": 1}


class Figures(unittest.TestCase):
    def test_a_span_that_cuts_launches_gives_the_exact_rate(self):
        load = load_marked_at(0, 0.54, 1.08, 1.62, 2.16)
        for span in [(0, 2), (0.1, 1.9), (0.6, 0.7)]:
            self.assertAlmostEqual(figures.launch_rate(load, *span), 1 / 0.54)
            self.assertAlmostEqual(figures.mean_rate(load, *span), 1 / 0.54)
            self.assertAlmostEqual(figures.cpu_share(load, *span), 0.1)

    def test_speed_beside_frames_needs_a_whole_launch_beside_them(self):
        def beside(*times):
            frames = {"starts": [2], "ends": [4]}
            return desktop._speed_beside_frames(
                {"frames": frames, "load": load_marked_at(*times)},
                {"frames": frames, "load": load_marked_at(1, 1.1)})

        self.assertEqual(beside(1.8, 1.9, 2.5, 3.5, 4.1), "10.0%")
        self.assertEqual(beside(1.8, 1.9, 3.5, 4.1), "no whole launch")

    def test_settling_is_counted_from_the_last_lapse(self):
        fast = [step / 100 for step in range(31)]
        slow = lambda rate: rate < 3
        self.assertAlmostEqual(
            figures.settling_time(load_marked_at(*fast, 1, 2), 0, 2, slow), 0.3, places=2)
        relapse = load_marked_at(0, 1, *(1.7 + moment for moment in fast))
        self.assertIsNone(figures.settling_time(relapse, 0, 2, slow))

    def test_frames_that_miss_every_other_tick(self):
        starts = [tick / 30 for tick in range(60)]
        frames = {"starts": starts, "ends": [start + 0.018 for start in starts]}
        self.assertAlmostEqual(figures.frame_rate(frames), 30)
        self.assertAlmostEqual(figures.frame_p99(frames), 0.018)


class Tables(unittest.TestCase):
    def names(self, *patterns):
        return [row.name for _, rows in tables.choose(TABLES, patterns) for row in rows]

    def test_verdicts(self):
        self.assertEqual(tables.percent(0.25, least=24, most=26), "25.0% (24 to 26: met)")
        self.assertIn("missed", tables.percent(0.261, least=24, most=26))
        self.assertIn("missed", tables.percent(0.949, least=95))
        self.assertIn("missed", tables.cell(None, most=2))

    def test_a_row_brings_its_baseline_and_slow_rows_must_be_named(self):
        self.assertEqual(self.names("shares/1ms-25"), ["shares/1ms-native", "shares/1ms-25"])
        self.assertNotIn("busy/minute", self.names() + self.names("busy"))
        self.assertEqual(self.names("temperature"), ["temperature/held"])
        self.assertRaises(KeyError, self.names, "desktop/typo")

    def test_baselines_run_before_the_rows_that_need_them(self):
        for table in TABLES:
            seen = set()
            for row in table.rows:
                seen.add(row.name)
                self.assertLessEqual(set(row.baselines), seen)


class Children(unittest.TestCase):
    def python(self, code, patience=60):
        child = Child([sys.executable, "-c", code], None, patience)
        self.addCleanup(child.end)
        return child

    def test_a_hang_fails(self):
        with self.assertRaisesRegex(Failure, "no answer"):
            self.python("import time; time.sleep(60)", patience=0.1).report()

    def test_a_bad_exit_fails_even_after_a_result(self):
        with self.assertRaisesRegex(Failure, "exit status 1: the cause"):
            self.python("import sys; print('{}'); sys.exit('the cause')").last_report()


if __name__ == "__main__":
    unittest.main()
