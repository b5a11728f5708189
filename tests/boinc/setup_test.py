"""register, unregister, boinc enable and boinc disable: the files that they leave."""

import os
import shutil
from pathlib import Path
from xml.etree import ElementTree

import machine
from machine import BOINC_OPTIONS, BOINC_VENDORS, CONFIG, DROP_IN, SCRATCH, VENDORS, drop_in_environment, run, tree, write

LIBRARY = f"{SCRATCH}/prefix/lib/libclsplit.so\n"
PAIRS = [(["register"], ["unregister"]), (["boinc", "enable"], ["boinc", "disable"]),
         (["fah", "enable"], ["fah", "disable"])]


class Files(machine.Case):
    def test_each_step_can_be_repeated_tried_and_undone(self):
        for do, undo in PAIRS:
            before = tree("/etc")
            self.assertTrue(self.report(*do, "--dry-run")["changes"])
            self.assertEqual(tree("/etc"), before)
            self.clsplit(*do, umask=0o077)
            after = tree("/etc")
            self.assertTrue(all(mode & 0o004 for mode, _ in after.values()), after)
            self.assertEqual(self.report(*do)["changes"], [])
            self.assertTrue(self.report(*undo, "--dry-run")["changes"])
            self.assertEqual(tree("/etc"), after)
            self.clsplit(*undo)
            self.assertEqual(self.report(*undo)["changes"], [])
            self.assertEqual(tree("/etc"), before)

    def test_the_links_for_cuda_come_and_go_with_the_drop_in(self):
        driver = self.install_cuda()
        before = tree("/etc")
        self.assertFalse(self.report("boinc", "enable", env={**os.environ, "CLSPLIT_CUDA": "off"})["holds_cuda"])
        self.assertNotIn("LD_LIBRARY_PATH", DROP_IN.read_text())
        report = self.report("boinc", "enable", umask=0o077)
        self.assertTrue(report["holds_cuda"])
        self.assertIn("LD_LIBRARY_PATH=/etc/clsplit/boinc-cuda", report["start_by_hand"])
        self.assertEqual(drop_in_environment()["LD_LIBRARY_PATH"], f"/etc/clsplit/boinc-cuda:{driver}")
        self.assertTrue(all(mode & 0o004 for mode, _ in tree("/etc").values()))
        self.assertEqual(self.report("boinc", "enable")["changes"], [])
        self.clsplit("boinc", "disable")
        self.assertEqual(tree("/etc"), before)

    def test_root_keeps_everything_in_its_folder_and_out_of_the_files(self):
        root = self.folder / "stage é"
        shutil.copytree(SCRATCH / "prefix", root / "usr")
        before = tree("/etc")
        for do, _ in PAIRS:
            run(root / "usr/bin/clsplit", *do, "--root", root.name, cwd=self.folder)
        self.assertEqual(tree("/etc"), before)
        self.assertEqual([icd.read_text() for icd in root.rglob("*.icd")], ["/usr/lib/libclsplit.so\n"] * len(PAIRS))
        self.assertNotIn("stage", Path(f"{root}{DROP_IN}").read_text())

    def test_what_was_there_comes_back(self):
        write(DROP_IN, "[Service]\nNice=19\n", 0o600)
        write(Path(str(DROP_IN).replace("boinc", "fah")), "[Service]\nNice=19\n")
        write(VENDORS / "clsplit.icd", "libother.so\n")
        write(CONFIG, 'time = "50%"\n')
        before = tree("/etc")
        for do, undo in PAIRS:
            self.assertEqual(self.report(*undo)["changes"], [])
            self.clsplit(*do)
            self.clsplit(*do)
            self.assertNotEqual(tree("/etc"), before)
            self.clsplit(*undo)
            self.assertEqual(tree("/etc"), before)

    def test_the_services_own_folder_may_lead_into_the_one_that_is_covered(self):
        Path("/etc/whole").symlink_to(VENDORS)
        Path("/etc/OpenCL/kept").mkdir()
        (VENDORS / "stand-in.icd").rename("/etc/OpenCL/kept/stand-in.icd")
        (VENDORS / "stand-in.icd").symlink_to("../kept/./stand-in.icd")
        for folder, target in (("absolute", VENDORS), ("relative", "../OpenCL/vendors"), ("twice", "/etc/whole")):
            Path("/etc", folder).mkdir()
            Path("/etc", folder, "chosen.icd").symlink_to(f"{target}/stand-in.icd")
        for place in ("whole", "absolute", "relative/", "twice", "twice/chosen.icd", "OpenCL/vendors/", "whole/../kept"):
            with self.subTest(place):
                write(DROP_IN.with_name("own.conf"), f"[Service]\nEnvironment=OCL_ICD_VENDORS=/etc/{place}\n")
                self.clsplit("boinc", "enable")
                listed = run(*machine.as_service(self.command, "list", "--json")).stdout
                self.assertEqual(listed, self.clsplit("list", "--json").stdout)
                self.assertIn("Stand-in GPU", listed)

    def test_a_step_that_fails_half_way_changes_nothing(self):
        self.mount("-t", "tmpfs", "-o", "ro", "none", "/etc/systemd/system")
        before = tree("/etc")
        self.assertIn("Read-only", self.clsplit("boinc", "enable", status=1).stderr)
        self.assertEqual(tree("/etc"), before)

    def test_missing_rights_are_named(self):
        self.need_root()
        for do, undo in PAIRS:
            for step in (do, undo):
                before = tree("/etc")
                self.assertIn("run this with sudo", self.clsplit(*step, user=65534, status=1).stderr)
                self.assertEqual(tree("/etc"), before)
                self.clsplit(*step)

    def test_a_mistake_in_the_configuration_stops_enable(self):
        for text in ("tiem = '5%'\n", "compute_units = [6, 6]\n"):
            write(CONFIG, text)
            self.assertIn(f"{CONFIG}:1:", self.clsplit("boinc", "enable", status=2).stderr)
            self.assertFalse(DROP_IN.exists())

    def test_a_library_that_the_service_cannot_load_is_refused(self):
        self.mount("-t", "tmpfs", "none", "/home")
        shutil.copytree(SCRATCH / "prefix", "/home/me")
        self.assertIn("hides /home", run("/home/me/bin/clsplit", "boinc", "enable", status=1).stderr)
        self.assertFalse(DROP_IN.exists())


class Service(machine.Case):
    def test_systemd_accepts_the_drop_in(self):
        self.need("systemd-analyze", "boinc")
        write(DROP_IN.with_name("override.conf"), '[Service]\nEnvironment="OCL_ICD_VENDORS=/a \\"b\\" 5%%"\n')
        self.clsplit("boinc", "enable")
        verify = ["systemd-analyze", "verify", "--man=no", "boinc-client.service"]
        self.assertNotIn("clsplit", run(*verify).stderr)
        loaded = run(*verify, env={**os.environ, "SYSTEMD_LOG_LEVEL": "debug"}).stdout
        self.assertIn(f"Environment: OCL_ICD_VENDORS={BOINC_VENDORS}/\n", loaded)
        self.assertIn('Environment: CLSPLIT_VENDORS=/a "b" 5%\n', loaded)
        self.assertRegex(loaded, f"BindReadOnlyPaths: -{BOINC_VENDORS}:{VENDORS}:")

    def test_settings_that_defeat_the_drop_in_are_named(self):
        write(DROP_IN.with_name("override.conf"), "[Service]\nEnvironment=OCL_ICD_VENDORS=libother.so\n")
        self.assertIn("will find no GPU", self.clsplit("boinc", "enable").stderr)
        write(DROP_IN.with_name("override.conf"), "[Service]\nEnvironmentFile=/etc/boinc.env\n")
        write(Path("/etc/boinc.env"), f"OCL_ICD_VENDORS={VENDORS}\n")
        self.assertIn("NOT confined", self.clsplit("boinc", "enable").stderr)

    def test_systemd_is_always_told_but_only_a_running_client_is_restarted(self):
        calls, running = self.folder / "calls", self.folder / "running"
        write(self.folder / "bin/systemctl",
              f'#!/bin/sh\n[ "$1" = is-active ] && exec test -e {running}\necho "$@" >>{calls}\n', 0o755)
        os.environ["PATH"] = f"{self.folder}/bin:{os.environ['PATH']}"

        def check(flags, said, called):
            for step in ("enable", "disable"):
                write(calls, "")
                self.clsplit("boinc", step, "--restart", "--dry-run")
                self.assertIn(said, self.clsplit("boinc", step, *flags).stdout)
                self.assertEqual(calls.read_text(), called)

        check(["--restart"], "not running", "daemon-reload\n")
        running.touch()
        check([], "systemctl restart boinc-client", "daemon-reload\n")
        check(["--restart"], "has been restarted", "daemon-reload\ntry-restart boinc-client\n")

    def test_disable_leaves_a_running_client_its_driver(self):
        before = tree("/etc")
        self.clsplit("boinc", "enable")
        client = self.start("sleep", "600", env=drop_in_environment())
        machine.wait_for(Path(f"/proc/{client.pid}/environ").read_bytes)
        self.assertIn("running client", self.clsplit("boinc", "disable").stderr)
        self.assertFalse(DROP_IN.exists())
        self.assertEqual((BOINC_VENDORS / "clsplit.icd").read_text(), LIBRARY)
        client.kill()
        client.wait()
        self.clsplit("boinc", "disable")
        self.assertEqual(tree("/etc"), before)


class Options(machine.Case):
    """32-bit tasks are turned away in cc_config.xml, which is the user's file."""

    def setUp(self):
        super().setUp()
        self.need("boinc")

    def test_each_form_gains_the_option_and_comes_back_to_the_byte(self):
        for inside in ("", "<options>\r\n<ncpus>2</ncpus></options>", "<!-- <options></options> -->",
                       "<options><no_alt_platform>0</no_alt_platform></options>",
                       "<options><no_alt_platform>1</no_alt_platform></options>"):
            with self.subTest(inside):
                write(BOINC_OPTIONS, f"<cc_config>{inside}</cc_config>", 0o664)
                before = tree("/etc")
                self.clsplit("boinc", "enable")
                self.clsplit("boinc", "enable")
                found = ElementTree.parse(BOINC_OPTIONS).findall("options/no_alt_platform")
                self.assertEqual([each.text for each in found], ["1"])
                self.clsplit("boinc", "disable")
                self.assertEqual(tree("/etc"), before)

    def test_the_file_keeps_its_owner_and_what_the_manager_has_written_since(self):
        self.need_root()
        os.chown(BOINC_OPTIONS, 123, 45)
        self.clsplit("boinc", "enable")
        text = "<cc_config><options><ncpus>2</ncpus><no_alt_platform>{}</no_alt_platform></options></cc_config>"
        BOINC_OPTIONS.write_text(text.format(1))
        self.clsplit("boinc", "disable")
        self.assertEqual((BOINC_OPTIONS.read_text(), BOINC_OPTIONS.stat().st_uid), (text.format(0), 123))

    def test_a_missing_file_is_made_and_a_broken_one_is_left(self):
        write(BOINC_OPTIONS, "<cc_config><options>")
        self.assertIn("32-bit tasks would find no GPU", self.clsplit("boinc", "enable").stderr)
        self.assertEqual(BOINC_OPTIONS.read_text(), "<cc_config><options>")
        own = Path("/var/lib/boinc/cc_config.xml")
        own.unlink()
        self.clsplit("boinc", "enable")
        self.assertEqual(ElementTree.parse(own).findtext("options/no_alt_platform"), "1")
        self.clsplit("boinc", "disable")
        self.assertFalse(own.exists())


class Slices(machine.Case):
    def test_blocks_exclude_every_other_slice_and_keep_the_url_as_text(self):
        write(CONFIG, "compute_units = [1, 2, 3]\n")
        url = "http://127.0.0.1/?a=<1>&b"
        gpus = self.report("boinc", "enable", "--dry-run", "--project", url)["gpus"]
        blocks = ElementTree.fromstring(f"<options>{gpus[1]['exclude_gpu']}</options>")
        self.assertEqual([[part.text for part in block] for block in blocks],
                         [[url, "ATI", "0"], [url, "ATI", "2"]])

    def test_on_nvidia_rules_do_that_job(self):
        write(CONFIG, "compute_units = [2, 5]\n")
        os.environ["STAND_IN_VENDOR"] = "NVIDIA Corporation"
        printed = self.clsplit("boinc", "enable").stdout
        self.assertIn("Rules do that job", printed)
        self.assertNotIn("<device_num>", printed)


machine.main()
