"""SSD300-fork, plain SSD, Faster R-CNN and YOLOv2: one ResNet-18, the same pages, and the same CPU time.

python benchmarks/detectors.py OUT REAL [--minutes 40] [OPTION=VALUE ...]

The options go to `komawari generate`. The same command resumes. examples/README.md says more.
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

from comicpage.errors import KomawariError
from comicpage.io.files import claim_run, read_json, working_in, write_json
from komawari.jobs.overrides import literal
from komawari.tables import print_table

EXAMPLES = Path(__file__).parents[1] / "examples"
KOMAWARI = ("-m", "komawari")
STYLES = "style=[manga,western,cinematic,painted,scan,strip,webcomic,columns,spread]"  # no long pages: only SSD tiles


def run(*arguments: object) -> float:
    """Run Python on one thread, and return its CPU seconds."""
    before = sum(os.times()[2:4])
    subprocess.run([sys.executable, *map(str, arguments)], check=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
    return sum(os.times()[2:4]) - before


def train_ssd(out: Path, fork: bool, options: argparse.Namespace) -> float | None:
    """`komawari train` counts steps, so two short trials say how many fit. Returns the CPU seconds that they took.

    Those are not known of a run that was stopped and resumed.
    """
    command = [*KOMAWARI, "train", "model=ssd", f"model.fork={fork}", f"model.pixels={options.pixels}", "device=cpu"]
    command += [f"data={literal(out.with_name('pages'))}", "validate_every=1000000"]

    def timed(folder: Path, steps: int) -> float:
        return run(*command, f"out={literal(folder)}", f"steps={steps}")

    def trial(steps: int) -> float:
        shutil.rmtree(folder := out.with_name("trial"), ignore_errors=True)
        seconds = timed(folder, steps)
        shutil.rmtree(folder)
        return seconds

    if not (record := out.with_suffix(".json")).exists():
        short, long = trial(options.trial), trial(4 * options.trial)
        pace = max(long - short, long / 20) / (3 * options.trial)  # noise may hide the few steps of a tiny trial
        steps = max(1, round(60 * options.minutes / pace))
        write_json(record, {"steps": steps, "overhead": short - options.trial * pace})
    plan = read_json(record)
    if "seconds" not in plan:
        resumed = (out / "resume.pt").exists()
        seconds = timed(out, plan["steps"]) - plan["overhead"]
        write_json(record, plan := plan | {"seconds": None if resumed else seconds})
    return plan["seconds"]


def compare(options: argparse.Namespace) -> None:
    out, pages = options.out, options.out / "pages"
    held_out = max(2, options.pages // 10)
    sizes = [f"count={options.pages}", f"test_count={held_out}", f"validation_count={min(held_out, 10)}"]
    styles = [STYLES] * (not any(option.startswith("style=") for option in options.generate))
    run(*KOMAWARI, "generate", f"out={literal(pages)}", "seed=12", *sizes, *styles, *options.generate)
    seconds = {name: train_ssd(out / name, name == "fork", options) for name in ("fork", "plain")}
    ssds, examples = [out / name for name in seconds], ("faster_rcnn", "yolov2")
    for name in examples:
        budget = ("--minutes", options.minutes, "--pixels", options.pixels)
        run(EXAMPLES / f"{name}.py", "train", pages / "train", out / f"{name}.pt", *budget)
        seconds[name] = 60 * options.minutes  # they time themselves
    for title, data in {"generated": pages / "test", "real": options.real}.items():
        results = [out / title / f"{name}.json" for name in examples]
        for file in results:
            run(EXAMPLES / f"{file.stem}.py", "predict", out / f"{file.stem}.pt", data, file)
        models = f"models=[{','.join(map(literal, [*ssds, *results]))}]"
        report = literal(out / f"report-{title}")
        run(*KOMAWARI, "bench", f"data={literal(data)}", models, "min_score=0.5", f"out={report}")
    rows = ([name, "not known: it was resumed" if own is None else f"{own / 60:.1f}"] for name, own in seconds.items())
    print_table("Training", ["model", "CPU minutes"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("real", type=Path, help="labelled folders of real pages, to score on")
    parser.add_argument("generate", nargs="*", metavar="OPTION=VALUE")
    parser.add_argument("--minutes", type=float, default=40, help="of CPU time for each detector")
    parser.add_argument("--pages", type=int, default=3000, help="to train on")
    parser.add_argument("--pixels", type=int, default=160_000, help="the area at which a page is seen")
    parser.add_argument("--trial", type=int, default=60, help="steps of the shorter trial that times SSD")
    given = parser.parse_intermixed_args()
    if not any(given.real.rglob("annotations.json")):  # now, and not after hours of training
        sys.exit(f"{given.real}: holds no annotations.json")
    try:
        with working_in(given.out):
            claim_run(given.out, {key: vars(given)[key] for key in ("minutes", "pages", "pixels", "generate")})
            compare(given)
    except KomawariError as error:
        sys.exit(str(error))
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
