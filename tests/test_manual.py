"""What the manual's pages point to exists: links, commands, options and modules."""

import re
import shlex
from importlib.util import find_spec

import pytest
from typer.main import get_command

from streamload.cli import _app
from support.manual import CHECKOUT, FENCE, PAGES, blocks, commands

OTHER_OPTIONS = {"--help", "--no-deps", "--dashboard-address", "--nworkers", "--nthreads"}

each_page = pytest.mark.parametrize(
    "page", [*PAGES, CHECKOUT / "CHANGELOG.md"], ids=lambda page: page.name
)


def prose(page):
    return FENCE.sub("", page.read_text())


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))


@pytest.fixture(scope="module")
def options():
    """Those of each command, such as `run` or `bridge osc`."""
    known = dict(get_command(_app("")).commands)
    known |= {f"bridge {name}": each for name, each in known.pop("bridge").commands.items()}
    return {
        name: [(*each.opts, *each.secondary_opts) for each in command.params]
        for name, command in known.items()
    }


@each_page
def test_every_link_leads_somewhere(page):
    for path, anchor in links(page):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_leads_to_every_page():
    readme, *others = PAGES
    assert set(others) <= {CHECKOUT / path for path, _ in links(readme)}


@each_page
def test_every_example_is_a_command_with_its_own_options(page, options):
    for _, block in blocks(page, "sh"):
        for line in commands(block):
            for typed in re.findall(r"streamload ([^|&#]+)", line):
                words = shlex.split(typed)
                own = options[" ".join(words[: 2 if words[0] == "bridge" else 1])]
                given = {word for word in words if word.startswith("--")}
                assert given <= {name for names in own for name in names}, line


@each_page
def test_every_option_and_module_that_is_named_exists(page, options):
    text = page.read_text()
    for module in re.findall(r"python\s+-m\s+(streamload[\w.]+)", text):
        assert find_spec(module), module
    text = re.sub(r"python\s+-m\s+streamload_tools[^`\n]*", "", text)  # those have their own
    known = {name for own in options.values() for names in own for name in names}
    assert (
        set(re.findall(r"(?<![\w-])--[a-z]+(?:-[a-z]+)*(?![\w-])", text)) <= known | OTHER_OPTIONS
    )


def test_every_command_and_option_is_in_the_manual(options):
    manual = "\n".join(page.read_text() for page in PAGES)
    named = set(re.findall(r"[\w-]+", manual))
    for command, own in options.items():
        assert re.search(f"(streamload |`){command}\\b", manual), command
        for names in own:
            assert not names[0].startswith("--") or named & set(names), f"{command} {names[0]}"


def test_ci_runs_the_readmes_test_command():
    (command,) = (text for _, text in blocks("README.md", "sh") if "pytest" in text)
    assert f"\n{command.strip()} " in (CHECKOUT / ".ci" / "run").read_text()
