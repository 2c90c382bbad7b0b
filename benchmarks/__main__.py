"""python -m benchmarks: every benchmark in turn, each in a process of its own. Leave the machine alone meanwhile."""

import subprocess
import sys
import time

TIMINGS = "commands sweep engine link brick classroom console gym shake plan rigid"
LEARNING = "racer bodies transfer yardstick learning teaching pretraining maze"
OTHERS = "step_cost timing lego sensors slip verdicts motoman soak assist"

if __name__ == "__main__":
    failed = []
    for topic in f"{TIMINGS} {LEARNING} {OTHERS}".split():
        print(f"\n== {topic}", flush=True)
        started = time.monotonic()
        if subprocess.run([sys.executable, "-m", "benchmarks." + topic]).returncode:
            failed.append(topic)
        print(f"({topic} took {time.monotonic() - started:.0f} s)", flush=True)
    sys.exit(f"These failed: {', '.join(failed)}" if failed else 0)
