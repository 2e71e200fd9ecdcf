"""The `evaluate` command: option validation and text output."""

import json
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from lipcore.common.atomic_write import check_output_path
from lipcore.common.defaults import ENGINE_NAMES
from lipcore.evaluation import run, sentences, spelling
from lipcore.evaluation.metrics import METRIC_NAMES
from lipspike.commands.terminal import print_json, show_progress

_MAX_LISTED_CONFUSIONS = 5


def run_evaluate(
    manifest: Path,
    protocol: str,
    engine: str,
    settings: tuple[str, ...],
    as_json: bool,
    report: Path | None,
    **options: Any,
) -> None:
    is_augmented = options["test_rate"] or options["test_noise"] or options["test_brightness"] != 1
    if options["refilm_enrolment"] and not is_augmented:
        raise click.UsageError("--refilm-enrolment goes with --test-rate, --test-brightness or --test-noise")
    if protocol == "spelling" and (report or options["others"]):
        raise click.UsageError("--protocol spelling takes neither --report nor --others")
    if report if protocol == "sentences" else options["tested"]:
        raise click.UsageError("--protocol sentences takes no --report, and only it takes --tested")
    if ":" not in engine and (engine := engine.lower()) not in ENGINE_NAMES:
        raise click.UsageError(
            f'there is no engine "{engine}"; choose from {", ".join(ENGINE_NAMES)}, or FILE.py:CLASS'
        )
    if report:
        check_output_path(report, ".html", ".htm")
    evaluation = run.evaluate(
        manifest,
        protocol,
        engine,
        settings=dict(map(_parse_setting, settings)),
        experiments=bool(report),
        open_progress=show_progress,
        **options,
    )
    if report:
        from lipcore.evaluation.report import render_report  # deferred: it imports matplotlib

        report.write_text(render_report(evaluation, manifest.name, _format_command_line()), encoding="utf-8")
    if as_json:
        print_json(evaluation)
    elif protocol == "spelling":
        _print_spelling_metrics(evaluation)
    elif protocol == "sentences":
        _print_sentence_metrics(evaluation)
    else:
        _print_word_metrics(evaluation)


def _parse_setting(text: str) -> tuple[str, object]:
    """Parse NAME=VALUE. The value is decoded as JSON if possible, and is otherwise a string."""
    name, separator, value = map(str.strip, text.partition("="))
    if not (name and separator):
        raise click.UsageError(f'--set needs NAME=VALUE, not "{text}"')
    with suppress(ValueError):
        return name, json.loads(value.lower() if value.isalpha() else value)
    return name, value


def _format_command_line() -> str:
    """Return the current command line, with paths reduced to file names because reports are shared."""
    context, arguments = click.get_current_context(), ["lipspike", "evaluate"]
    for parameter in context.command.params:
        if context.get_parameter_source(parameter.name or "") != click.core.ParameterSource.COMMANDLINE:
            continue
        values = context.params.get(parameter.name or "")
        for value in values if isinstance(values, tuple) else [values]:
            if isinstance(parameter, click.Option):
                arguments.append(parameter.opts[0])
            if value is not True:  # a flag has no value
                arguments.append(str(value) if parameter.name == "settings" else Path(str(value)).name)
    return shlex.join(arguments)


def _print_sentence_metrics(evaluation: dict[str, Any]) -> None:
    for condition in evaluation["conditions"]:
        heading = f"{evaluation['engine']}, {condition['name']}, {condition['trials']} tested"
        _print_condition(heading, condition, sentences.METRIC_NAMES)


def _print_spelling_metrics(evaluation: dict[str, Any]) -> None:
    click.echo(f"The letters can spell {evaluation['text_covered']:.0%} of English running text; only that is tested.")
    for condition in evaluation["conditions"]:
        heading = f"{evaluation['engine']}, {condition['name']}, {condition['words']} words"
        _print_condition(heading, condition, spelling.METRIC_NAMES)


def _print_word_metrics(evaluation: dict[str, Any]) -> None:
    for condition in evaluation["conditions"]:
        mode = f"live for {condition['minutes']:.1f} min" if "minutes" in condition else "word times given"
        suffix = f", {condition['trials']} trials" if condition["trials"] else ""
        _print_condition(f"{evaluation['engine']}, {condition['name']}, {mode}{suffix}", condition, METRIC_NAMES)
        if condition["trials"]:
            confusions = _format_top_confusions(condition["confusion"], evaluation["words"])
            click.echo(f"  most confused: {confusions or 'nothing'}")


def _print_condition(heading: str, condition: dict[str, Any], metric_names: dict[str, str]) -> None:
    click.echo(f"{heading}: {_format_metrics(condition, metric_names)}")
    for group in condition["groups"] if len(condition.get("groups", ())) > 1 else ():
        click.echo(f"  {group['name']}: {_format_metrics(group, metric_names)}")


def _format_metrics(summary: dict[str, Any], metric_names: dict[str, str]) -> str:
    parts = []
    for key, label in metric_names.items():
        if summary.get(key) is not None:
            interval = summary.get(f"{key}_interval")
            value = format(summary[key], ".2f" if key == "false_per_minute" else ".1%")
            parts.append(f"{label} {value}" + (" ({:.1%}-{:.1%})".format(*interval) if interval else ""))
    if summary.get("delay_p95_s") is not None:
        parts.append("delay {delay_median_s:.2f} s (95% within {delay_p95_s:.2f} s)".format(**summary))
    return ", ".join(parts) or "nothing to measure"


def _format_top_confusions(matrix: list[list[int]], words: list[str]) -> str:
    """List the largest non-zero off-diagonal cells of the confusion matrix."""
    confusions = [
        (matrix[row][column], reference, hypothesis)
        for row, reference in enumerate(words)
        for column, hypothesis in enumerate(words)
        if row != column and matrix[row][column]
    ]
    top_confusions = sorted(confusions, reverse=True)[:_MAX_LISTED_CONFUSIONS]
    return ", ".join(f"{reference} as {hypothesis} ({count})" for count, reference, hypothesis in top_confusions)
