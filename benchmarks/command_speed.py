"""The whole `unshuffle discover --example` on one core, beside R NMF's rank survey alone."""

import os
import subprocess
import sys
from tempfile import TemporaryDirectory

from timing import cores, r_nmf, seconds


def main():
    [[survey]] = r_nmf("survey")
    print(f"R's survey, without starting R: {survey:.1f} s")
    with TemporaryDirectory() as scratch, cores(1):
        empty_caches = {"NUMBA_CACHE_DIR": f"{scratch}/numba", "MPLCONFIGDIR": f"{scratch}/fonts"}
        command = [
            sys.executable,
            "-m",
            "unshuffle",
            "discover",
            "--example",
            "-o",
            f"{scratch}/out",
        ]

        def run():
            subprocess.run(command, env=os.environ | empty_caches, capture_output=True, check=True)

        for name, repeats in [("First run", 1), ("Later runs", 5)]:
            took = seconds(run, repeats)
            print(f"{name}: {took:.1f} s, 1/{survey / took:.1f} of R's")


if __name__ == "__main__":
    main()
