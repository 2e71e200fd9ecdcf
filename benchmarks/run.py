"""Prints the speed table: `python benchmarks/run.py [--short] [NAME...]`. Needs Linux and LIPSPIKE_CORPORA."""

import argparse
import os
from functools import partial

os.environ |= dict.fromkeys(("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM", "OMP_NUM_THREADS"), "1")

import core
import programs
import spelling

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--short", action="store_true", help="one minute of PAL and ten replayed, not three and sixty")
parser.add_argument("names", nargs="*", help="only these benchmarks")
options = parser.parse_args()
benchmarks = {
    "frame": core.benchmark_frame_time,
    "hmm": core.benchmark_hmm,
    "alignment": core.benchmark_alignment,
    "still": programs.benchmark_idle_load,
    "pal": partial(programs.benchmark_pal_video, 1 if options.short else 3),
    "scaling": core.benchmark_vocabulary_scaling,
    "sentences": core.benchmark_sentences,
    "files": programs.benchmark_long_files,
    "commands": programs.benchmark_commands,
    "features": core.benchmark_interactive_features,
    "start": programs.benchmark_startup,
    "waits": core.benchmark_profile_updates,
    "spelling": spelling.spelling,
    "hour": partial(programs.benchmark_long_replay, 10 if options.short else 60),
}
if unknown_names := set(options.names) - set(benchmarks):
    parser.error(f"no benchmark called {', '.join(unknown_names)}; choose from {', '.join(benchmarks)}")
print("| work | against | measured | goal met |\n| --- | --- | --- | --- |")
for name in options.names or benchmarks:
    for *cells, is_goal_met in benchmarks[name]():
        print("|", " | ".join([*cells, "yes" if is_goal_met else "no"]), "|", flush=True)
