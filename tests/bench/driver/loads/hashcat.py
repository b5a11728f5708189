"""hashcat in a mask attack that never ends, with passwords planted near its start."""

import ctypes
import hashlib
import hmac
import os
import random
import shutil
import string
import time
from collections.abc import Callable
from dataclasses import dataclass

from ..child import Failure, Skip

# Its first start compiles its kernels.
START_SECONDS = 60
LENGTH = 12
PLANTED = 32


@dataclass(frozen=True)
class Mode:
    number: int
    hash_of: Callable
    # The work-items that hold passwords are as many as the device does rounds of the load in this time.
    searched_seconds: float
    # A work-item loops over the first letters. The others count work-items, lowest first.
    looped_letters: int = 1
    # Passwords lie this early in that loop, since a GPU's work-items take many seconds to end it.
    early_turns: int = 1


def _bcrypt(word):
    crypt = ctypes.CDLL("libcrypt.so.1").crypt
    crypt.restype = ctypes.c_char_p
    return crypt(word, b"$2b$05$abcdefghijklmnopqrstuu").decode()


def _wpa(word):
    network, router, station = b"bench", bytes(range(6)), bytes(range(6, 12))
    key = hashlib.pbkdf2_hmac("sha1", word, network, 4096, 32)
    name = hmac.digest(key, b"PMK Name" + router + station, "sha1")[:16]
    return "*".join(["WPA", "01", name.hex(), router.hex(), station.hex(), network.hex(), "", "", ""])


# On a large GPU these search about two million, four thousand and a hundred thousand work-items.
MD5 = Mode(0, lambda word: hashlib.md5(word).hexdigest(), 3e-4, looped_letters=3, early_turns=512)
BCRYPT = Mode(3200, _bcrypt, 6e-7)
WPA = Mode(22000, _wpa, 1.5e-5)


def _letters(number, count):
    return "".join(string.ascii_lowercase[number // 26**place % 26] for place in range(count))


def planted_passwords(items, mode=MD5):
    """Spread over that many work-items, so that a launch which loses a part of them loses some."""
    chance = random.Random(1)
    return {_letters(chance.randrange(mode.early_turns), mode.looped_letters)
            + _letters(items * index // PLANTED, LENGTH - mode.looped_letters)
            for index in range(PLANTED)}


def _seconds_at(status):
    """When it reached that progress, which moves a whole launch at a time. Its speed is the mean until then."""
    return status["progress"][0] / sum(device["speed"] for device in status["devices"])


class Hashcat:
    def __init__(self, rig, setting, api="opencl", mode=MD5):
        program = shutil.which("hashcat")
        # CUDA kernels that it has cached natively would have no twins. A packed one caches beside itself.
        home = rig.scratch / "hashcat" if api == "cuda" and setting.flags is not None else None
        if home:
            setting = setting.having(XDG_CACHE_HOME=str(home))
        if packed := rig.packed("hashcat"):
            if home and not home.exists():
                shutil.copytree(packed, home, ignore=shutil.ignore_patterns("kernels"))
            program = (home or packed) / "hashcat"
            setting = setting.searching("LD_LIBRARY_PATH", packed / "lib")
        if not program:
            raise Skip("hashcat is not on PATH; give --loads")
        self._planted = planted_passwords(round(mode.searched_seconds / rig.device["round_seconds"]), mode)
        hashes = rig.scratch / "hashes"
        hashes.write_text("".join(mode.hash_of(word.encode()) + "\n"
                                  for word in [*self._planted, "outside the mask"]))
        self._found = rig.scratch / "found"
        self._found.write_text("")
        self._alone = None
        # Left to itself, it takes CUDA and its plain kernels.
        choices = [] if api == "cuda" else [
            "-O", "-D2" if rig.device["gpu"] else "-D1", "--backend-ignore-hip", "--backend-ignore-cuda"]
        self._child = rig.start(
            setting, program, f"-m{mode.number}", "-a3", "-w3", "--quiet", "--markov-disable", *choices,
            "--potfile-disable", "--restore-disable", "--logfile-disable", "--hwmon-disable",
            f"--session=clsplit-bench-{os.getpid()}", "--status", "--status-json",
            "--status-timer=1", f"--outfile={self._found}", "--outfile-format=2",
            "--outfile-check-timer=0", hashes, "?l" * LENGTH)

    def _status_past(self, progress):
        deadline = time.monotonic() + START_SECONDS + self._child.patience
        while (status := self._child.report(START_SECONDS))["progress"][0] <= progress:
            if time.monotonic() > deadline:
                raise Failure("it makes no progress")
        return status

    def alone(self, seconds):
        first = self._status_past(0)
        start, cpu_before = time.monotonic(), self._child.cpu_seconds()
        for _ in range(round(seconds) - 1):
            self._child.report(1)
        last = self._status_past(first["progress"][0])
        self._alone = {
            "cpu": (self._child.cpu_seconds() - cpu_before) / (time.monotonic() - start),
            "rate": (last["progress"][0] - first["progress"][0]) / (_seconds_at(last) - _seconds_at(first)),
            "statuses": [first, last]}

    def finish(self):
        deadline = time.monotonic() + self._child.patience / 4
        while self._passwords() != self._planted and time.monotonic() < deadline:
            self._child.report(1)
        self._child.stop()
        found = self._passwords()
        return self._alone | {"result": sorted(found), "wrong": found != self._planted}

    def _passwords(self):
        return set(self._found.read_text().split())
