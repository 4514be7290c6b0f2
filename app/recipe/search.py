"""Finds stages by their names, their descriptions, and the words in resources/stage_words.toml."""

import difflib
import functools
import re
import tomllib
import unicodedata
from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from typing import NamedTuple

from floatscope import resources
from floatscope.gl import FloatscopeError, Stage, Step

from . import user_stages
from .spec import format_spec, parse_spec

_SPELLINGS = ((r"is(?=e|ing|ation)", "iz"), (r"our", "or"), (r"grey", "gray"), (r"re(?=s?$)", "er"))
_ENDING = re.compile(r"(?<=...)(ations?|ions?|ing|ed|es|e|s)$")


class Hit(NamedTuple):
    step: Step  # with the values that do the job
    summary: str


class Job(NamedTuple):
    words: tuple[str, ...]
    do: tuple[tuple[str, str], ...]  # each a SPEC, and a summary where the stage's own does not serve


class _Rank(IntEnum):
    NAME = auto()
    WORD = auto()
    NAME_BEGUN = auto()
    WORD_BEGUN = auto()
    IN_NAME = auto()
    IN_PHRASE = auto()  # as "noise" is in "remove noise"
    DESCRIBED = auto()
    IN_WORD = auto()  # as "projection" is in "max projection"


@functools.cache
def jobs() -> tuple[Job, ...]:
    listed = tomllib.loads((resources.ROOT / "stage_words.toml").read_text(encoding="utf-8"))["job"]
    return tuple(
        Job(
            tuple(job["words"]),
            tuple((one, "") if isinstance(one, str) else (one[0], one[1]) for one in job["do"]),
        )
        for job in listed
    )


def search(text: str, stages: Sequence[Stage]) -> list[Hit]:
    """Best first. No text gives every stage."""
    if not _plain(text):
        return [Hit(Step(stage), stage.summary) for stage in stages if not text.strip()]
    ranked = sorted(_matches(text, stages), key=lambda match: match[0])
    best: dict[tuple[Stage, str], Hit] = {}
    for rank, hit in ranked:
        # A stage that is already offered with values for the job is not offered again for a mere mention.
        if rank < _Rank.DESCRIBED or not any(stage == hit.step.stage for stage, _ in best):
            best.setdefault((hit.step.stage, format_spec(hit.step)), hit)
    return list(best.values())


def guesses(text: str, stages: Sequence[Stage]) -> list[Hit]:
    """For text without hits: the stages whose whole description has it, or the hits of a similar word."""
    if found := [stage for stage in stages if _plain(text) and _mentions(stage.description, text)]:
        return [Hit(Step(stage), stage.summary) for stage in found]
    known = [*(stage.name for stage in stages), *(word.casefold() for job in jobs() for word in job.words)]
    meant = difflib.get_close_matches(text.casefold(), known, n=1, cutoff=0.75)
    return search(meant[0], stages) if meant else []


def named(text: str, name: str) -> bool:
    """Whether each word of the text begins one of the name's, however it is spelled or ends."""
    pairs = zip(_plain(text), _stems(text), strict=True)
    return all(
        stem in _stems(name) or any(one.startswith(word) for one in _plain(name)) for word, stem in pairs
    )


def _mentions(prose: str, text: str) -> bool:
    return all(any(one.startswith(word) for one in _plain(prose)) for word in _plain(text))


def _matches(text: str, stages: Sequence[Stage]) -> Iterator[tuple[_Rank, Hit]]:
    typed = "".join(_plain(text))
    for stage in stages:
        name = "".join(_plain(stage.name))
        if rank := _rank(text, stage.name):
            rank = {_Rank.WORD: _Rank.NAME, _Rank.WORD_BEGUN: _Rank.NAME_BEGUN}.get(rank, _Rank.IN_NAME)
        elif typed in name:
            rank = _Rank.IN_NAME
        elif _mentions(f"{stage.name} {user_stages.group(stage)} {stage.summary}", text):
            rank = _Rank.DESCRIBED
        if rank:
            yield rank, Hit(Step(stage), stage.summary)
    for job in jobs():
        if rank := min(filter(None, (_rank(text, word) for word in job.words)), default=None):
            yield from ((rank, hit) for hit in _hits(job))


def _rank(text: str, word: str) -> _Rank | None:
    asked, known = _stems(text), _stems(word)
    typed, whole = "".join(_plain(text)), "".join(_plain(word))
    if "".join(asked) == "".join(known) or typed == whole:
        return _Rank.WORD
    if whole.startswith(typed):
        return _Rank.WORD_BEGUN
    if set(known) <= set(asked):
        return _Rank.IN_PHRASE
    return _Rank.IN_WORD if set(asked) <= set(known) else None


def _hits(job: Job) -> Iterator[Hit]:
    """The words describe built-in stages, so a user's own stage of the same name is left out."""
    for spec, summary in job.do:
        try:
            step = parse_spec(spec)
        except FloatscopeError:
            continue
        if step.stage.group:
            yield Hit(step, summary or step.stage.summary)


@functools.lru_cache(maxsize=1024)
def _plain(text: str) -> tuple[str, ...]:
    """Its words, without case, accents or punctuation."""
    letters = (
        one for one in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(one)
    )
    return tuple(re.findall(r"[^\W_]+", "".join(letters)))


@functools.lru_cache(maxsize=1024)
def _stems(text: str) -> tuple[str, ...]:
    """Alike for normalise, normalize and normalization, and for blur and blurring."""

    def stem(word: str) -> str:
        for british, american in _SPELLINGS:
            word = re.sub(british, american, word)
        return re.sub(r"(.)\1$", r"\1", _ENDING.sub("", word))

    return tuple(map(stem, _plain(text)))
