"""CUDA programs under the built clsplit, over the stand-in driver. A share is checked only from above,
so a slow machine fails nothing."""

import json
import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("CLSPLIT_TEST_BUILD", HERE.parents[1] / "build")).resolve()
CLSPLIT = BUILD / "bin/clsplit"
DRIVER = BUILD / "lib/stand_in_cuda"
NVIDIAS_STUB = Path("/usr/local/cuda/lib64/stubs/libcuda.so")
POCL = Path("/etc/OpenCL/vendors/pocl.icd")
PATIENCE = 60  # seconds
OUT_OF_MEMORY = 2


def program(*words):
    return [sys.executable, "-BS", HERE / "programs.py", *words]


def held(*flags):
    return [CLSPLIT, "run", *flags, "--"]


class Case(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.config = self.folder / "config.toml"
        self.config.write_text("")
        self.environment = {"PATH": os.environ["PATH"], "LD_LIBRARY_PATH": DRIVER, "CLSPLIT_CONFIG": self.config,
                            "OCL_ICD_VENDORS": f"{self.folder}/", "CLSPLIT_STATE_DIR": self.folder / "state",
                            "XDG_CACHE_HOME": self.folder / "cache", "TMPDIR": self.folder}

    def call(self, *command, status=0):
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True, timeout=PATIENCE,
                              stdin=subprocess.DEVNULL, check=False)
        if status is not None:
            self.assertEqual(done.returncode, status, done.stderr)
        return done

    def answer(self, *command):
        done = self.call(*command)
        self.assertEqual(done.stderr, "")
        return json.loads(done.stdout)

    def start(self, *command):
        process = subprocess.Popen(command, env=self.environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                   bufsize=0)
        self.addCleanup(lambda: (process.kill(), process.communicate()))
        return process

    def share_of(self, process):
        process.stdin.write(b"\n")
        return float(process.stdout.readline())

    def shares_over(self, seconds, *processes):
        for process in processes:
            self.share_of(process)
        time.sleep(seconds)
        return [self.share_of(process) for process in processes]

    def seats_when(self, condition):
        deadline = time.monotonic() + PATIENCE
        while True:
            devices = self.answer(CLSPLIT, "status", "--json")["devices"]
            seats = [seat for device in devices for seat in device["programs"]]
            if seats and condition(seats):
                return seats
            self.assertLess(time.monotonic(), deadline, seats)
            time.sleep(0.03)

    def assert_held_to(self, limit, shares):
        for kind, share in shares.items():
            with self.subTest(kind):
                self.assertGreater(share, 0)
                self.assertLess(share, 1.6 * limit)


class Forwarding(Case):
    def test_each_call_reaches_the_driver_as_it_was_made_and_gets_its_answer(self):
        native = self.answer(*program("every_call"))
        self.assertGreater(len(native), 250)
        for flags in (["--burst", "off"], ["--time", "90%", "--memory", "1GiB"]):
            self.assertEqual(self.answer(*held(*flags), *program("every_call")), native)

    def test_a_lasting_error_is_the_drivers_own_after_a_fault_and_in_a_forked_child(self):
        for name, error in (("after_a_fault", 700), ("after_a_fork", 3)):
            self.assertEqual(self.answer(*held("--time", "50%", "--memory", "64MiB"), *program(name)), [error] * 5)

    def test_a_program_finds_just_the_exports_that_its_driver_has(self):
        for folder, has_all in ((DRIVER, True), (BUILD / "lib/stand_in_old_cuda", False)):
            self.environment["LD_LIBRARY_PATH"] = folder
            found = self.answer(*held(), *program("presence"))
            self.assertEqual(found, self.answer(*program("presence")))
            self.assertEqual((found["cuFromTheFuture"], found["cuLaunchKernelEx"]), (True, has_all))

    def test_a_linked_program_is_held_keeps_its_core_and_can_exit_from_a_signal_handler(self):
        self.assert_held_to(0.2, {"linked": self.answer(*held("--time", "20%"), BUILD / "bin/cuda_linked")})

    def test_every_form_that_nvidias_driver_has_of_a_held_call_is_held(self):
        """CUDA's runtime asks for them all, and after one that is unknown no launch is cut."""
        if not NVIDIAS_STUB.exists():
            self.skipTest("there is no CUDA toolkit")

        def exports(library):
            return {name for name in self.call("nm", "-Dj", "--defined-only", library).stdout.split() if name[:2] == "cu"}

        ours = exports(BUILD / "lib/clsplit/libclsplit-cuda.so")
        families = {name.split("_")[0] for name in ours}
        self.assertEqual({name for name in exports(NVIDIAS_STUB) - ours if "_" in name and name.split("_")[0] in families},
                         set())

    def test_a_newer_form_of_a_call_works_and_is_pointed_out(self):
        for name, words in (("cuGraphLaunch", "calls to it are not held"), ("cuCtxDestroy", "CUDA is not held")):
            done = self.call(*held(), *program("newer_forms", name))
            self.assertEqual(done.stdout, "0\n")
            self.assertIn(words, done.stderr)


class Starting(Case):
    def search_path(self, *command):
        return self.call(*command, "sh", "-c", "echo ${LD_LIBRARY_PATH-unset}").stdout.strip().split(":")

    def test_without_a_driver_nothing_changes(self):
        del self.environment["LD_LIBRARY_PATH"]
        if self.call(*program("presence"), status=None).returncode == 0:
            self.skipTest("this machine has NVIDIA's driver")
        self.assertEqual(self.search_path(*held()), ["unset"])

    def test_a_run_inside_a_run_still_leads_to_the_driver(self):
        self.assertEqual(self.search_path(*held(), *held())[1:], [str(DRIVER)])
        self.assert_held_to(0.2, {"nested": self.answer(*held(), *held("--time", "20%"), BUILD / "bin/cuda_linked")})

    def test_a_module_can_be_linked_against_what_is_first_on_the_search_path(self):
        if not shutil.which("cc"):
            self.skipTest("there is no C compiler")
        source, module = self.folder / "module.c", self.folder / "module.so"
        source.write_text("int cuInit(int), cuFromTheFuture(int*);\n"
                          "int run(void) { int value = cuInit(0); cuFromTheFuture(&value); return value; }\n")
        self.call("cc", "-shared", "-fPIC", "-o", module, source, "-Wl,--as-needed",
                  f"-L{self.search_path(*held())[0]}", "-l:libcuda.so.1")
        self.assertEqual(self.answer(*held(), sys.executable, "-Sc",
                                     f"import ctypes; print(ctypes.CDLL('{module}').run())"), 42)

    def test_a_cache_folder_that_the_linker_cannot_name_is_passed_over(self):
        self.environment["XDG_CACHE_HOME"] = self.folder / "a:b"
        self.assertEqual(self.search_path(*held())[1:], [str(DRIVER)])

    def test_it_can_be_turned_off_and_says_so(self):
        self.environment["CLSPLIT_CUDA"] = "off"
        self.assertEqual(self.search_path(*held()), [str(DRIVER)])
        self.assertIn("CUDA is not held", self.call(*held(), "true").stderr)

    def test_doctor_finds_a_program_that_names_the_driver_by_its_path(self):
        honest = self.start(*held(), *program("until_told"))
        escaping = self.start(*held(), *program("until_told", "1000", DRIVER / "libcuda.so.1"))
        self.shares_over(0, honest, escaping)
        findings = json.loads(self.call(CLSPLIT, "doctor", "--quick", "--json", status=1).stdout)["findings"]
        said = " ".join(finding["text"] for finding in findings if finding["topic"] == "cuda-escape")
        self.assertIn(f"(process {escaping.pid})", said)
        self.assertNotIn(f"(process {honest.pid})", said)


class Pacing(Case):
    def test_every_kind_of_launch_by_every_route(self):
        for route in ("dlsym", "runtime", "per_thread"):
            with self.subTest(route):
                self.assert_held_to(0.25, self.answer(*held("--time", "25%"), *program("shares", route)))

    def test_compute_units_are_taken_as_time(self):
        self.assert_held_to(0.25, {"units": self.answer(*held("--compute-units", "25%", "--burst", "off"),
                                                        BUILD / "bin/cuda_linked")})

    def test_short_kernels_at_the_end_of_a_run_are_charged(self):
        self.assert_held_to(0.15, self.answer(*held("--time", "15%"), *program("short_kernels")))

    def test_a_kernel_that_grows_long_is_caught(self):
        self.assert_held_to(0.25, {"grown": self.answer(*held("--time", "25%"), *program("growing_kernel"))})

    def test_the_card_is_given_a_burst_at_a_time_and_few_events(self):
        figures = self.answer(*held("--burst", "2ms"), *program("deepest_queue"))
        self.assertEqual(figures["launches"], 3000)
        self.assertLess(figures["deepest"], 10000)  # of 150,000 us in all
        self.assertLess(figures["events"], 300)

    def test_a_program_that_works_while_its_kernels_run_may_queue_them_at_once(self):
        self.assertGreater(self.answer(*held(), *program("own_work")), 12000)  # of 24,000 us in a run
        self.assertLess(self.answer(*held("--burst", "4ms"), *program("own_work")), 12000)

    def test_a_long_wait_for_a_stream_is_mostly_slept(self):
        seen = self.answer(*held(), *program("waits_for_its_stream"))
        self.assertTrue(seen["ended"])
        self.assertLess(seen["spun"], 0.5)

    def test_with_no_limit_the_driver_gets_nothing_of_clsplits(self):
        figures = self.answer(*held("--burst", "off"), *program("deepest_queue"))
        self.assertEqual((figures["launches"], figures["events"]), (3000, 0))

    def test_captures_are_left_whole(self):
        self.assertEqual(self.answer(*held("--time", "80%"), *program("captures")), self.answer(*program("captures")))

    def test_threads_and_contexts_come_and_go(self):
        seen = self.answer(*held("--time", "25%"), *program("threads_and_contexts"))
        self.assertEqual(seen["launches"], 400)
        self.assert_held_to(0.25, {"after a reset": seen["share"]})

    def test_events_are_forgotten_once_their_context_has_ended_unseen(self):
        self.assert_held_to(0.25, {then: self.answer(*held("--time", "25%"), *program("unseen_end", then))
                                   for then in ("launch", "release")})

    def test_a_launch_is_held_by_the_rule_for_its_streams_card(self):
        self.config.write_text('[[device]]\nmatch = "02:00.0"\ntime = "20%"\n')
        self.assert_held_to(0.2, {"second": self.answer(*held(), *program("stream_of_another_context"))})

    def test_kernels_that_wait_get_what_they_wait_for(self):
        self.assertEqual(self.answer(*held(), *program("waiting_kernels")), 0)

    def test_a_kernel_that_has_waited_for_the_host_is_remembered(self):
        first, *later = self.answer(*held(), *program("waiting_again"))
        self.assertLess(min(later), first)

    def test_events_leave_room_in_the_queue_behind_a_kernel_that_waits(self):
        for threads in ("1", "32"):
            self.assertEqual(self.answer(*held(), *program("long_queue", threads)), [0, 809])

    def test_a_repeated_kernel_is_not_blamed_for_one_that_waits_ahead_of_it(self):
        self.assertEqual(self.answer(*held(), *program("repeats_behind_a_waiter")), 0)

    def test_a_kernel_that_is_only_long_is_not_queued_twice(self):
        self.assertLessEqual(self.answer(*held(), *program("very_long_kernels")), 1.2e6)


class Memory(Case):
    def test_every_way_to_allocate_is_counted_refused_and_freed(self):
        seen = self.answer(*held("--memory", "64MiB"), *program("allocations"))
        self.assertEqual(seen["ways"], dict.fromkeys(seen["ways"], [24, OUT_OF_MEMORY, 64]))
        self.assertEqual(seen["total"], [64] * 3)
        self.assertEqual(seen["kept by the pool"], 0)
        self.assertEqual(seen["refused free"], [201, 24])
        self.assertEqual(seen["refusal"], [OUT_OF_MEMORY, 0])
        self.assertEqual(seen["other card"], 64)

    def test_a_call_that_is_asked_for_by_its_full_name_is_held(self):
        self.assertEqual(self.answer(*held("--memory", "64MiB"), *program("asked_by_full_name")), OUT_OF_MEMORY)


class Sharing(Case):
    def test_a_running_program_follows_rules_pauses_and_the_ceiling(self):
        self.config.write_text('burst = "off"\n')
        process = self.start(*held(), *program("until_told"))
        (seat,) = self.seats_when(lambda seats: seats[0]["memory_bytes"])
        self.assertEqual((seat["api"], seat["memory_bytes"]), ("cuda", 1 << 20))
        for text, limit in (('[[when]]\ndays = "Mon-Sun"\ntime = "30%"\n', 0.3), ('ceiling = "10%"\n', 0.1)):
            self.config.write_text(text)
            self.seats_when(lambda seats, limit=limit: abs(seats[0]["share_allowed"] - limit) < 0.001)
            self.assert_held_to(limit, {text: self.shares_over(0.4, process)[0]})

        self.share_of(process)
        self.assertIn("python", self.call(CLSPLIT, "pause").stdout)
        self.seats_when(lambda seats: seats[0]["state"] == "paused")
        time.sleep(0.1)
        process.stdin.write(b"\n")
        self.assertEqual(select.select([process.stdout], [], [], 0.3)[0], [])
        self.call(CLSPLIT, "resume")
        self.assertTrue(process.stdout.readline())

    def test_ctrl_c_ends_a_paused_python_program(self):
        process = self.start(*held("--time", "50%"), *program("until_interrupted"))
        self.seats_when(lambda seats: seats[0]["memory_bytes"])
        self.call(CLSPLIT, "pause")
        self.seats_when(lambda seats: seats[0]["state"] == "paused")
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.communicate(timeout=PATIENCE)[0].strip(), b'"interrupted"')

    def test_a_program_that_allocates_nothing_is_found_among_its_waits(self):
        process = self.start(*held("--burst", "off"), *program("waits_and_launches_without_memory"))
        self.assertEqual(process.stdout.readline(), b"launched\n")
        self.assertRegex(self.call(CLSPLIT, "status").stdout, r"python\S* +CUDA")

    def test_status_names_a_long_kernel_that_runs_whole(self):
        self.start(*held(), *program("until_told", "30000"))
        (seat,) = self.seats_when(lambda seats: seats[0]["not_cut"] and seats[0]["longest_burst_ms"] > 20)
        self.assertEqual(seat["not_cut"][0]["kernel"], "long_step")
        self.assertRegex(self.call(CLSPLIT, "status").stdout, r"(?s)python\S* +CUDA .*holds the device for up to")

    def test_programs_share_a_cards_budget_whatever_number_it_has_for_them(self):
        self.config.write_text('time = "30%"\n')
        self.environment["CUDA_VISIBLE_DEVICES"] = "1"
        pair = [self.start(*held(), *program("until_told")) for _ in range(2)]
        self.seats_when(lambda seats: len(seats) == 2)
        self.assert_held_to(0.3, {"together": sum(self.shares_over(0.5, *pair))})
        del self.environment["CUDA_VISIBLE_DEVICES"]
        self.call(*held(), *program("stream_of_another_context"))
        self.assertEqual(len(list((self.folder / "state").glob("clsplit-device-*"))), 1)

    def test_a_program_that_uses_both_apis_has_one_seat_and_one_account(self):
        if not POCL.exists():
            self.skipTest("PoCL is not installed")
        (self.folder / "gpu.icd").write_text(f"{BUILD}/lib/libstand_in_gpu.so\n")
        self.environment.update(STAND_IN_DRIVER=POCL.read_text().strip(), STAND_IN_CUDA_ANONYMOUS="1")
        process = self.start(*held("--memory", "64MiB"), *program("both_apis"))
        self.assertEqual(int(process.stdout.readline()), 24)
        (seat,) = self.seats_when(lambda seats: seats[0]["api"] == "opencl+cuda" and seats[0]["memory_bytes"] > 40 << 20)
        self.assertEqual(seat["memory_bytes"], 41 << 20)


if __name__ == "__main__":
    unittest.main(verbosity=2)
