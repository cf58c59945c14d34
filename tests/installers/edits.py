"""Random edits of a JSON or TOML document, at any level."""

import copy
import datetime
import json
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random
from typing import Any, TypeVar

T = TypeVar("T")
Place = tuple[str | int, ...]
Table = dict[str, Any]
# The keys that an installer reads in one kind of table, each with values to try.
Keys = dict[str, list[Any]]

ODD_VALUES: list[Any] = [True, False, 0, 1, "", "false", [], {}]


@dataclass(frozen=True)
class Vocabulary:
    levels: dict[str, Keys]
    level_of: Callable[[Place], str]
    # Keys that say what to fetch or run. They are tried more often than the others.
    potent: tuple[str, ...] = ()

    def weighted(self, level: str) -> list[tuple[str, list[Any]]]:
        keys = self.levels.get(level, {}).items()
        return [item for item in keys for _ in range(8 if item[0] in self.potent else 1)]

    def edit_json(self, text: str, random: Random) -> tuple[str, list[str]]:
        document = json.loads(text)
        edits = self.edit(document, random, [*ODD_VALUES, None])
        return json.dumps(document, indent=2), edits

    def edit_toml(self, text: str, random: Random) -> tuple[str, list[str]]:
        document = tomllib.loads(text)
        edits = self.edit(document, random, ODD_VALUES)
        return to_toml(document), edits

    def edit(self, document: Table, random: Random, odd_values: list[Any]) -> list[str]:
        """Edits one table up to three times, since some keys only act together."""
        by_level: dict[str, list[tuple[Place, Table]]] = {}
        for place, table in tables(document):
            by_level.setdefault(self.level_of(place), []).append((place, table))
        # A level with more keys has more to get wrong.
        weights = [len(self.weighted(level)) + 2 for level in by_level]
        [level] = random.choices(list(by_level), weights)
        place, table = random.choice(by_level[level])
        peers = [copy.deepcopy(peer) for _, peer in by_level[level]]
        anywhere = [item for keys in self.levels.values() for item in keys.items()]
        known = self.weighted(level) or anywhere

        edits = []
        for _ in range(random.choice([1, 1, 1, 2, 2, 3])):
            key, values = random.choice(known)
            peer = random.choice(peers)
            lists = [name for name, value in table.items() if value and isinstance(value, list)]
            [kind] = random.choices(
                ["known", "misplaced", "odd", "drop", "borrow", "become", "rename", "item"],
                [12, 1, 2, 4, 2, 1, 1, 2],
            )
            if kind == "drop" and table:
                key = random.choice(list(table))
                del table[key]
                edits.append(f"drop {key}")
            elif kind == "become":
                table.clear()
                table.update(copy.deepcopy(peer))
                edits.append(f"become {brief(peer)}")
            elif kind == "rename" and table:
                old = random.choice(list(table))
                table[key] = table.pop(old)
                edits.append(f"rename {old} to {key}")
            elif kind == "item" and lists:
                key = random.choice(lists)
                edits.append(f"{key}: {edit_list(table[key], random)}")
            else:
                if kind == "misplaced":
                    key, values = random.choice([*anywhere, ("unheard-of", odd_values)])
                elif kind == "odd":
                    values = odd_values
                elif kind == "borrow" and peer:
                    key = random.choice(list(peer))
                    values = [peer[key]]
                value = copy.deepcopy(random.choice(values))
                edits.append(put(table, key, value, random))
        return [f"/{'/'.join(map(str, place))}: {edit}" for edit in edits]


def alike(keys: list[str], value: T) -> dict[str, T]:
    return {key: value for key in keys}


def put(table: Table, key: str, value: Any, random: Random) -> str:
    """Sets a key. A list or a table is as likely to be added to the one that is there."""
    old: Any = table.get(key)
    if type(value) in (list, dict) and type(old) is type(value) and random.random() < 0.5:
        table[key] = old + value if type(value) is list else old | value
        return f"add {brief(value)} to {key}"
    table[key] = value
    return f"set {key} = {brief(value)}"


def edit_list(items: list[Any], random: Random) -> str:
    index = random.randrange(len(items))
    if random.random() < 0.7:
        return f"drop {brief(items.pop(index))}"
    items.append(copy.deepcopy(items[index]))
    return f"repeat {brief(items[index])}"


def tables(value: Any, place: Place = ()) -> Iterator[tuple[Place, Table]]:
    if isinstance(value, dict):
        yield place, value
        for key, child in value.items():
            yield from tables(child, (*place, key))
    elif isinstance(value, list):
        for index, child in enumerate(value):
            yield from tables(child, (*place, index))


def last_key(place: Place) -> str:
    """Names the level of a TOML table. That of the document is the empty string."""
    return next((part for part in reversed(place) if isinstance(part, str)), "")


def brief(value: Any) -> str:
    return json.dumps(value, default=str)[:160]


def to_toml(document: Table) -> str:
    """Writes each top-level list of tables as `[[sections]]`, and all else inline."""
    head, sections = [], []
    for key, value in document.items():
        if value and isinstance(value, list) and all(isinstance(item, dict) for item in value):
            for table in value:
                sections += ["", f"[[{toml_key(key)}]]", *toml_pairs(table)]
        else:
            head += toml_pairs({key: value})
    return "\n".join([*head, *sections, ""])


def toml_key(key: str) -> str:
    return key if key.replace("-", "").replace("_", "").isalnum() else json.dumps(key)


def toml_pairs(table: Table) -> list[str]:
    return [f"{toml_key(key)} = {toml_value(value)}" for key, value in table.items()]


def toml_value(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(toml_pairs(value))} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(toml_value, value))}]"
    return value.isoformat() if isinstance(value, datetime.datetime) else json.dumps(value)
