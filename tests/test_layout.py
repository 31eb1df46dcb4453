"""The layout of the source: every import points down, between crates and within one."""

import graphlib
import re
import tomllib

import pytest
from bed.cli import ROOT

CRATES = {path.parent.name: path.parent for path in (ROOT / "crates").glob("*/Cargo.toml")}


def leaves(tree):
    """Each path that a `use` tree names."""
    stack, path = [[]], []
    for token in re.findall(r"[\w*]+|[{},]", re.sub(r" as \w+", "", tree)) + [","]:
        if token == "{":
            stack.append(stack[-1] + path)
            path = []
        elif token in ",}":
            if path:
                yield stack[-1] + [part for part in path if part != "self"]
            path = []
            if token == "}":
                stack.pop()
        else:
            path.append(token)


def modules(source):
    """Each file's code by its module's path, without comments, visibilities and unit tests."""
    found = {}
    for file in source.rglob("*.rs"):
        parts = file.relative_to(source).with_suffix("").parts
        code = re.sub(r"^\s*//.*|pub\(in [\w:]+\)", "", file.read_text().split("#[cfg(test)]")[0], flags=re.MULTILINE)
        found[parts[:-1] if parts[-1] in ("mod", "lib", "main") else parts] = code
    return found


def imports(source):
    """For each module, the modules that define what it names. A re-export is followed to the definition."""
    code = modules(source)

    def absolute(module, path):
        if path[0] == "crate":
            return tuple(path[1:])
        if path[0] == "super":
            return absolute(module[:-1], path[1:] if path[1:2] == ["super"] else ["self", *path[1:]])
        if path[0] == "self":
            return (*module, *path[1:])
        return (*module, *path) if (*module, path[0]) in code else None

    def used(module, pattern):
        paths = (absolute(module, leaf) for tree in re.findall(pattern, code[module], re.MULTILINE) for leaf in leaves(tree))
        return [path for path in paths if path]

    def home(path):
        module = next(path[:length] for length in range(len(path), -1, -1) if path[:length] in code)
        name = path[len(module) : len(module) + 1]
        return next(
            (home(each) for each in used(module, r"^(?:pub\S* )?use ([^;]+);") if name and each[-1:] == name and each != path), module
        )

    named = r"^\s*use ([^;]+);", r"(?<!use )(?<![\w:])((?:crate|super)(?:::\w+)+)"
    return {module: {home(path) for pattern in named for path in used(module, pattern)} - {module} for module in code}


def cycle(graph):
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return None


def test_a_cycle_through_a_re_export_is_seen(tmp_path):
    files = {"lib": "mod a;\nmod b;\npub use a::A;", "a": "use crate::b::{self, B};", "b": "fn f(_: crate::A) {}"}
    for name, text in files.items():
        (tmp_path / f"{name}.rs").write_text(text)
    assert set(cycle(imports(tmp_path))) == {("a",), ("b",)}


@pytest.mark.parametrize("crate", sorted(CRATES))
def test_no_files_import_each_other(crate):
    assert cycle(imports(CRATES[crate] / "src")) is None


def test_each_crate_depends_only_on_those_below_it_in_the_docs():
    order = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)[: len(CRATES)]
    assert set(order) == set(CRATES)
    for place, crate in enumerate(order):
        needs = tomllib.loads((CRATES[crate] / "Cargo.toml").read_text())["dependencies"]
        assert {name.removeprefix("tightship-") for name in needs if name.startswith("tightship-")} <= set(order[place + 1 :]), crate
        assert crate in ("tightship", "cloud") or not {"tokio", "reqwest", "kube"} & set(needs), crate


def test_no_crate_has_three_tenths_of_the_source():
    lines = {name: sum(len(file.read_text().splitlines()) for file in folder.glob("src/**/*.rs")) for name, folder in CRATES.items()}
    assert max(lines.values()) < 0.3 * sum(lines.values()), lines
