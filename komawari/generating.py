"""Joins the generator to its art, its index and its output folder."""

import hashlib
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from comicpage.errors import KomawariError
from comicpage.progress import notify
from komawari.index.picker import NeighbourPicker
from komawari.index.store import NeighbourTable
from komawari.jobs.options import GenerateOptions, PageOptions
from komawari.jobs.overrides import compose
from procgen.art import ArtPicker, PanelPool, RandomPicker, load_scene, names_in
from procgen.engines import ENGINES, PageEncoder
from procgen.figures.characters import CharacterPool
from procgen.generator import Generator
from procgen.lettering.typesetting import TextSource
from procgen.shards import generator_version, write_shards


def load_generator(*overrides: str) -> Generator:
    """The page generator that `komawari generate` would use with these options. It needs no torch.

    Args:
        overrides: Hydra overrides, as on the command line, such as "style=manga", "seed=1" or "art=my/scenes".

    Returns:
        A generator whose `page(number)` gives an RGB array (height, width, 3) of uint8, and its `Page` in pixels.

    Example:
        >>> pixels, page = load_generator("style=manga", "seed=1").page(0)
    """
    return build_generator(compose("generate", ["out=unused", *overrides]))


def build_generator(options: PageOptions) -> Generator:
    art = _absolute(options.art)
    picker: ArtPicker | None = None
    if options.index:
        table = NeighbourTable.load(Path(options.index))
        art = art or Path(table.art)
        picker = NeighbourPicker(Path(options.index), table, names_in(art, options.split))
    elif art:
        names = names_in(art, options.split)
        if all(load_scene(art / name) is None for name in names):
            raise KomawariError(f"{art}: none of its images can be read")
        picker = RandomPicker(names)
    characters = CharacterPool(_absolute(options.characters), options.split)
    text_source = TextSource(_absolute(options.fonts), _absolute(options.text))
    panels = PanelPool(Path(options.panels).resolve(), options.split) if options.panels else None
    return Generator(options.style, options.seed, art, picker, characters, text_source, panels)


def generate(options: GenerateOptions) -> None:
    if options.engine not in ENGINES:
        raise KomawariError(f"engine must be {' or '.join(ENGINES)}, not {options.engine}")
    generator, out = build_generator(options), Path(options.out)
    for folder in (generator.art, generator.characters.folder, _absolute(options.panels)):
        if folder and out.resolve().is_relative_to(folder):
            raise KomawariError(f"{out}: lies inside {folder}, where its pages would be taken for art")
    encoder, engine = PageEncoder(generator, options.quality), ENGINES[options.engine]
    identity = {"count": options.count, "shard_size": options.shard_size} | identity_of(options, generator)
    identity["generator"] = generator_version()
    written = write_shards(
        out, options.count, options.shard_size, identity, lambda n: engine(encoder, n, options.workers)
    )
    notify(f"{out}: {options.count} pages, {written} of them new")


def _absolute(path: str | None) -> Path | None:
    return Path(path).resolve() if path else None


def identity_of(options: PageOptions, generator: Generator) -> dict[str, Any]:
    """The options that decide the pages. Inputs count by what they hold, not by where they lie."""
    values = asdict(options)
    identity = {option.name: values[option.name] for option in fields(PageOptions)}
    art, characters, picker = generator.art, generator.characters, generator.picker
    contents = {
        "art": art and [(name, (art / name).stat().st_size) for name in names_in(art, options.split)],
        "index": isinstance(picker, NeighbourPicker) and picker.fingerprint(),
        "characters": characters.folder
        and [(n, (characters.folder / n).stat().st_size, characters.faces[n]) for n in characters.names],
        "panels": (pool := generator.panels) and [(n, (pool.folder / n).stat().st_size) for n in pool.names],
        "fonts": [(font.name, font.stat().st_size) for font in generator.text_source.font_files],
        "text": options.text and generator.text_source.lines,
    }
    for key, content in contents.items():
        identity[key] = hashlib.sha256(ascii(content).encode()).hexdigest()[:16] if content else None
    return identity
