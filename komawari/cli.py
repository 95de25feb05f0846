"""The command line. Each command imports what it needs when it runs, so that start-up stays short."""

import argparse
import os
import re
import sys
from pathlib import Path
from typing import NoReturn

from comicpage.errors import KomawariError, first_line

HYDRA_COMMANDS = {
    "index": "embed a folder of art with CLIP",
    "generate": "write labelled synthetic pages",
    "train": "train a model on labelled pages",
    "bench": "score models and baselines on labelled pages",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}; see --help\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="komawari", description="Find the frames of comic pages.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    model = _Parser(add_help=False)
    model.add_argument("--model", metavar="NAME|PATH", help="fast (the default), sam, or a checkpoint")
    order = _Parser(add_help=False)
    order.add_argument("--direction", choices=("ltr", "rtl"), default="ltr", type=str.lower, help="rtl for manga")
    order.add_argument("--order", choices=("rows", "columns"), default="rows", help="columns for four-panel manga")

    demo = commands.add_parser("demo", parents=[model, order], help="find frames on sample pages, and draw them")
    demo.add_argument("inputs", nargs="*", type=Path, metavar="PAGE", help="your own pages, in place of generated ones")
    demo.add_argument("-o", "--output", type=Path, default=Path("demo"), metavar="DIR", help="default: demo")

    detect = commands.add_parser("detect", parents=[model, order], help="find every frame, in reading order")
    detect.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help="images, and folders of them")
    detect.add_argument("--format", choices=("json", "coco"), default="json")
    detect.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")
    detect.add_argument("--overlay", type=Path, metavar="DIR", help="also draw the frames on each page")

    query = commands.add_parser("query", parents=[model], help="print the frame under each point")
    query.add_argument("image", type=Path, metavar="IMAGE")
    query.add_argument("points", nargs=argparse.ONE_OR_MORE, metavar="X,Y", help="in pixels from the top left")
    query._negative_number_matcher = re.compile(r"-[\d.]")  # so that -5,10 is a point off the page, not a flag

    sheet = commands.add_parser("sheet", help="draw a contact sheet of labelled pages")
    sheet.add_argument("data", type=Path, metavar="DIR")
    sheet.add_argument(
        "-o", "--output", type=Path, default=Path("sheet.jpg"), metavar="FILE", help="default: sheet.jpg"
    )
    sheet.add_argument("--count", type=int, default=24, help="default: 24")
    sheet.add_argument("--plain", action="store_true", help="leave the labels off")

    for name, purpose in HYDRA_COMMANDS.items():
        commands.add_parser(name, help=f"{purpose} (takes OPTION=VALUE)")
    return parser


def _run(arguments: list[str]) -> int:
    if arguments and arguments[0] in HYDRA_COMMANDS:
        from komawari.jobs import run_job

        run_job(arguments[0], arguments[1:])
        return 0
    options = _parser().parse_args(arguments)
    if options.command in ("demo", "sheet"):
        from komawari import showing

        return {"demo": showing.demo, "sheet": showing.sheet}[options.command](options)
    from komawari import finding

    return {"detect": finding.detect, "query": finding.query}[options.command](options)


def main(arguments: list[str] | None = None) -> int:
    try:
        return _run(sys.argv[1:] if arguments is None else arguments)
    except KomawariError as error:
        print(f"komawari: {error}", file=sys.stderr)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains again as it exits
    except OSError as error:
        print(f"komawari: {error.filename or 'error'}: {first_line(error)}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1
