"""Long CUDA kernels under the built clsplit, over the stand-in driver. It runs no PTX, so these show which
blocks are launched, with what and when; tests/cuda/real compares results on a card."""

import shutil
import sys
import unittest

from cuda_test import HERE, Case, held


def program(*words):
    return [sys.executable, "-BS", HERE / "cutting_programs.py", *words]


class Forced(Case):
    def setUp(self):
        super().setUp()
        self.log = self.folder / "log"
        self.environment.update(CLSPLIT_FORCE_CUT="3", CLSPLIT_LOG=self.log)

    def test_a_twin_is_built_as_its_kernel_was_however_that_was_loaded(self):
        routes = {"text": "text", "options": "text 0=32", "file": "text", "library's module": "text",
                  "linked": "machine code", "linked file": "machine code"}
        for route in ("dlsym", "runtime"):
            seen = self.answer(*held(), *program("ways_to_load", route))
            self.assertEqual((len(seen["ways"]), seen["twins"]), (12, 11))
            for way, (outcome, twin) in seen["ways"].items():
                with self.subTest(way):
                    self.assertEqual((outcome, twin.split("\n")[0]), ("cut", routes.get(way, "fat binary")))
                    self.assertEqual("link 0=40 input 7=2" in twin, way.startswith("linked"))
                    self.assertEqual("--fmad false" in twin, way == "uncompressed")
        self.assertIn("cut plain into 3 pieces", self.log.read_text())

    def test_machine_code_that_the_program_has_cached_finds_its_twin(self):
        cached = program("cached_machine_code", self.folder / "kernel")
        self.assertEqual([self.answer(*held(), *cached) for _ in range(2)], ["cut", "cut"])
        shutil.rmtree(self.folder / "cache/clsplit/twins")
        self.assertEqual(self.answer(*held(), *cached), "whole")
        self.assertIn("delete the cache once", self.log.read_text())

    def test_what_is_unknown_runs_whole_and_says_why(self):
        seen = self.answer(*held(), *program("refusals"))
        self.assertEqual(seen["whole"], dict.fromkeys(seen["whole"], "whole"))
        self.assertEqual(seen["cut"], {"no attributes": "cut", "buffer": "cut"})
        for reason in ("whole_waiting is not cut: its work-groups may wait", "`.callprototype`", "`%envreg",
                       "machine code for this GPU", "compiler option", "did not see it loaded", "in clusters",
                       "grid-wide barrier", "a cooperative launch", "has attributes", "twin with error 701"):
            self.assertIn(reason, self.log.read_text())

    def test_a_twin_has_its_kernels_variables_and_attributes_as_they_are_at_each_launch(self):
        native = self.answer(*program("variables_and_attributes"))["seen"]
        cut = self.answer(*held(), *program("variables_and_attributes"))
        self.assertEqual([each["constant"] for each in native], [10, 20])
        self.assertEqual(cut, {"seen": [each | {"by_twin": 1} for each in native], "missing": ["scale"]})

    def test_bad_launches_and_images_get_the_drivers_answers(self):
        native = self.answer(*program("bad_calls"))
        self.assertEqual(native["launches"], [[1, 0]] * 5)
        self.assertEqual(self.answer(*held(), *program("bad_calls")), native)

    def test_a_fault_shows_after_the_launch_and_a_refused_piece_is_not_hidden(self):
        self.assertEqual(self.answer(*held(), *program("failing_piece", "pieces_to_fault")), [0, 700, [0, 1]])
        self.assertEqual(self.answer(*held(), *program("failing_piece", "pieces_to_refusal")), [701, 0, [0, 1]])
        self.environment["CUDA_LAUNCH_BLOCKING"] = "1"
        self.assertEqual(self.answer(*held(), *program("failing_piece", "pieces_to_fault")), [700, 700, [0, 1]])

    def test_a_twin_lasts_as_long_as_its_code_whichever_context_is_current_or_ends(self):
        self.assertEqual(self.answer(*held(), *program("library_unloaded_from_nowhere")), ["cut", 0])
        self.assertEqual(self.answer(*held(), *program("beside_the_primary_context")), "cut")

    def test_ptx_for_an_older_card_is_pinned_without_what_that_lacks(self):
        for target, pinned, sleeps in (("sm_75", True, True), ("sm_52", True, False), ("sm_30", False, False)):
            seen = self.answer(*held("--compute-units", "2"), *program("for_target", target))
            self.assertEqual(seen, ["cut", pinned, sleeps])
        self.assertEqual(self.log.read_text().count("plain is not pinned"), 1)

    def test_a_handle_that_is_used_again_does_not_inherit_a_twin(self):
        for end, (before, after, twins) in self.answer(*held(), *program("handles_used_again")).items():
            self.assertEqual((end, before, after, twins), (end, "cut", "whole", end != "cuModuleUnload"))

    def test_wide_blocks_run_in_parts_of_whole_warps_unless_their_threads_share_something(self):
        self.assertEqual(self.answer(*held(), *program("wide_blocks")),
                         [[[1024, 256], [1024, 1024]], [[768, 384], [768, 768]], [[1000, 1000]], [[1024, 1024]],
                          [[1024, 1024]]])

    def test_a_kernel_that_parts_would_harm_is_cut_between_its_blocks(self):
        for cost in ("room", "name"):
            self.assertEqual(self.answer(*held(), *program("parts_that_cost", cost)), ["cut", 1])

    def test_the_log_names_each_kernel_that_has_had_a_handle(self):
        self.assertEqual(self.answer(*held(), *program("one_handle_for_two_kernels")), 1)
        self.assertRegex(self.log.read_text(), "(?s)cut plain into.*cut variables into")

    def test_a_launch_behind_a_kernel_that_waits_for_the_host_returns(self):
        self.assertEqual(self.answer(*held(), *program("behind_a_waiter", "loaded")), ["cut", 0])
        self.assertEqual(self.answer(*held(), *program("behind_a_waiter", "not loaded")), ["whole", 0])

    def test_no_twin_is_loaded_while_a_stream_may_wait_for_the_host(self):
        self.assertEqual(self.answer(*held(), *program("waiter_during_a_build")), 1)
        for call in ("cuLaunchHostFunc_v2", "cuStreamWaitValue32_v2"):
            self.assertEqual(self.answer(*held(), *program("after_a_wait", call)), "whole")


class Planned(Case):
    def test_a_long_kernel_is_cut_to_bursts_and_keeps_to_its_share(self):
        seen = self.answer(*held("--time", "50%", "--burst", "1ms"), *program("long_launches", "0", "6"))
        self.assertEqual((seen["by_twin"], seen["seen"]["count"]), ([1] * 6, 6))
        self.assertLess(seen["deepest"], 10000)  # of 40,000 us
        self.assert_held_to(0.5, {"cut": seen["share"]})

    def test_the_defaults_cut_unless_the_program_works_beside_its_kernel(self):
        self.assertEqual(self.answer(*held(), *program("long_launches", "0", "4"))["by_twin"], [0, 1, 1, 1])
        self.assertEqual(self.answer(*held(), *program("long_launches", "0.03", "4"))["by_twin"], [0, 1, 1, 0])

    def test_no_twin_is_loaded_while_a_kernel_in_another_stream_may_wait_unwatched(self):
        for case in ("short", "released"):
            self.assertEqual(self.answer(*held(), *program("beside_a_waiter", case)), ["whole", 0])

    def test_a_twin_is_loaded_once_another_streams_short_kernels_are_known_to_have_ended(self):
        # The last of them may happen to be timed.
        self.assertIn("whole", (self.answer(*held(), *program("after_short_kernels", "nothing")) for _ in range(9)))
        for end in ("cuStreamSynchronize", "cuCtxSynchronize", "cuCtxSynchronize_v2", "cuMemcpyDtoH_v2",
                    "cuLaunchKernel", "cuCtxDestroy_v2", "cuGreenCtxDestroy", "cuDevicePrimaryCtxReset_v2"):
            with self.subTest(end):
                self.assertEqual(self.answer(*held(), *program("after_short_kernels", end)), "cut")

    def test_beside_frames_it_is_cut_all_the_same(self):
        self.assertEqual(self.answer(*held(), *program("long_launches", "0.03", "6", "14000"))["by_twin"], [0] + [1] * 5)

    def test_only_long_blocks_beside_frames_run_in_parts(self):
        self.assertIn([1024, 256], self.answer(*held(), *program("long_blocks", "4000", "14000")))
        for spared in (("4000", "0"), ("100", "14000")):
            self.assertEqual(self.answer(*held(), *program("long_blocks", *spared)), [[1024, 1024]])

    def test_compute_units_pin_what_is_cut_and_are_shown_if_the_user_asks_for_pinning(self):
        for method, sms in (("auto", 8), ("pin", 2)):
            answer = self.answer(*held("--compute-units", "2", "--method", method), *program("long_launches", "0", "3"))
            self.assertEqual((answer["seen"]["count"], answer["seen"]["highest_sm"], answer["sms"]), (3, 1, sms))

    def test_a_launch_that_is_sized_by_the_sms_shown_is_pinned(self):
        seen = self.answer(*held("--compute-units", "2", "--method", "pin"), *program("sized_by_sms"))
        self.assertEqual(seen["highest_sm"], 1)

    def test_blocks_that_all_run_at_once_are_not_cut(self):
        self.assertEqual(self.answer(*held(), *program("one_row", "0")), ["whole", "whole"])
        self.assertEqual(self.answer(*held(), *program("one_row", "45000")), ["whole", "cut"])

    def test_arguments_are_read_once_and_another_streams_copy_does_not_wait(self):
        for act in ("arguments", "copy"):
            self.assertEqual(self.answer(*held("--burst", "1ms"), *program("meanwhile", act)), ["cut", 0])

    def test_no_other_threads_work_comes_between_pieces(self):
        seen = self.answer(*held("--burst", "1ms"), *program("other_threads"))
        self.assertEqual((seen["counts"], seen["intrusions"]), ([6, 6], 0))
        self.assertGreater(seen["pieces"], 12)


if __name__ == "__main__":
    unittest.main(verbosity=2)
