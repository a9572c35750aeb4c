"""A task list in YAML, TOML or JSON."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from sandcert.contract.errors import UsageError
from sandcert.contract.platform.placement import AppleStep, LastingNeed, PortableStep, SideEffect
from sandcert.evidence.documents import Malformed, parse_json
from sandcert.planning import plain_yaml
from sandcert.planning.spelling import AS_WORDS, Answer, Duration, Names, Part, word
from sandcert.reading import MAX_TOML_BYTES, Table, Text, field_name, read_bytes, read_text, read_toml, validate

MAX_BYTES = MAX_TOML_BYTES


class _Typed(Table):
    """A key may also have spaces for its underscores."""

    @staticmethod
    def spelled(key: str) -> str:
        return field_name(str(word(key)))


class Entry(_Typed):
    name: Annotated[Text, BeforeValidator(lambda name: str(name) if type(name) is int else name)]
    description: str | None = None
    inputs_reproducible: Answer
    dependencies_restorable: Answer
    only_deliverables: Answer
    unattended: Answer
    needs: Annotated[tuple[LastingNeed, ...], AS_WORDS] = ()
    steps: Annotated[tuple[Literal[AppleStep, PortableStep], ...], AS_WORDS] = ()
    duration: Duration = 0
    repository_version: Part = None
    lock_file: Part = None
    init_script: Part = None
    test_inputs: Names = None
    environment_names: Names = None
    expected_artifacts: Names = None
    private_dependencies: Answer = False
    side_effects: Annotated[tuple[SideEffect, ...], AS_WORDS] = ()
    long_lived_secrets: Answer = False


class _Head(_Typed):
    format: Literal[1, "1"] = 1
    sandbox_lifetime: Annotated[Duration, Field(gt=0)] = 3600
    mac_free: Answer = True
    # What nobody has vouched for is not reliable.
    artifact_return_reliable: Answer = False
    permission_control_reliable: Answer = False


class _Document(_Head):
    defaults: dict[str, Any] = Field(default_factory=dict)
    tasks: list[Any] = Field(min_length=1)


class TaskList(_Head):
    tasks: tuple[Entry, ...]


def read_task_list(path: Path) -> TaskList:
    document = _read(path)
    if not isinstance(document, dict | list):
        raise UsageError(f"{path}: it holds no list of tasks")
    parsed = validate(_Document, {"tasks": document} if isinstance(document, list) else document, f"{path}: ")
    if len(parsed.defaults) > len(Entry.model_fields):
        raise UsageError(f"{path}: defaults has more fields than a task has")
    entries: dict[str, Entry] = {}
    for number, task in enumerate(parsed.tasks, 1):
        if not isinstance(task, dict):
            raise UsageError(f"{path}: task {number} is not a table of fields")
        own = {word(key): value for key, value in task.items()}
        name = own.get("name")
        where = f"{path}: task {number}{f' ({name[:60]})' if isinstance(name, str) else ''}: "
        entry = validate(
            Entry, {key: each for key, each in parsed.defaults.items() if word(key) not in own} | task, where
        )
        if entries.setdefault(entry.name, entry) is not entry:
            raise UsageError(f"{where}another task has this name")
    return TaskList.model_construct(
        **{name: getattr(parsed, name) for name in _Head.model_fields}, tasks=tuple(entries.values())
    )


def _read(path: Path) -> object:
    try:
        match path.suffix.lower():
            case ".toml":
                return read_toml(path)
            case ".json":
                return parse_json(read_bytes(path, MAX_BYTES))
            case ".yaml" | ".yml":
                return plain_yaml.load(read_text(path, MAX_BYTES))
    except Malformed as error:
        raise UsageError(f"{path}: {error}") from None
    raise UsageError(f"{path}: a task list's name ends in .yaml, .yml, .toml or .json")
