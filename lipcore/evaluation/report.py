"""Renders an evaluation as a self-contained HTML page."""

import io
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lipcore.evaluation import experiments
from lipcore.evaluation.metrics import METRIC_NAMES

_PLOT_COLOR = "#2a7f8e"
_PUBLISHED_RESULTS = (  # system, test data, top-1 accuracy on segmented words, vocabulary size
    ("Séguier et al.", "one speaker's French digits, one take enrolled, same session", 0.94, 10),
    ("Séguier et al.", "the same, calibrated, in two other sessions", 0.81, 10),
    ("Movellan", "four English digits, each of 12 speakers left out in turn", 0.8958, 4),
    ("Movellan's untrained people", "the same four digits", 0.8993, 4),
    ("Movellan's trained lipreaders", "the same four digits", 0.9549, 4),
)


def _create_figure(x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(4.6, 3.2), layout="constrained")
    axes = figure.add_subplot(xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _render_svg(figure: Figure) -> Markup:
    """Return the figure's <svg> element. It is not escaped, so `figure` must contain no user-supplied text."""
    buffer = io.StringIO()
    figure.savefig(buffer, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    document = buffer.getvalue()
    return Markup(document[document.index("<svg") :])


def _extract_percentages(points: list[dict[str, float]], key: str) -> list[float]:
    return [100 * point[key] for point in points]


def _plot_reliability(bins: list[dict[str, float]]) -> Markup:
    figure, axes = _create_figure("confidence (%)", "first candidate right (%)")
    axes.plot([0, 100], [0, 100], ":", color="grey")
    axes.plot(_extract_percentages(bins, "confidence"), _extract_percentages(bins, "right"), "o-", color=_PLOT_COLOR)
    return _render_svg(figure)


def _plot_code_vector_sweep(curve: list[dict[str, float]]) -> Markup:
    """Return two plots against the codebook size: accuracy with its range, and its standard deviation."""
    counts = [point["code_vectors"] for point in curve]
    means, minima, maxima, deviations = (
        _extract_percentages(curve, key) for key in ("mean", "worst", "best", "deviation")
    )
    accuracy_figure, axes = _create_figure("code vectors", "correct (%): mean, worst to best")
    axes.fill_between(counts, minima, maxima, color=_PLOT_COLOR, alpha=0.2)
    axes.plot(counts, means, "o-", color=_PLOT_COLOR)
    axes.set_xticks(counts)
    deviation_figure, axes = _create_figure("code vectors", "standard deviation (points)")
    axes.plot(counts, deviations, "o-", color=_PLOT_COLOR)
    axes.set_xticks(counts)
    return _render_svg(accuracy_figure) + _render_svg(deviation_figure)


def render_report(evaluation: dict[str, Any], manifest_name: str, command_line: str) -> str:
    """Return the HTML page for `evaluation`, the output of `evaluate(..., experiments=True)`."""
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["percent"] = lambda fraction: "–" if fraction is None else f"{100 * fraction:.1f}"
    environment.filters["decimal"] = lambda value: "–" if value is None else f"{value:.2f}"
    template = environment.from_string(files(__package__).joinpath("report.html").read_text(encoding="utf-8"))
    return template.render(
        evaluation,
        manifest_name=manifest_name,
        command_line=command_line,
        published_results=_PUBLISHED_RESULTS,
        metric_names=METRIC_NAMES,
        sweeps=experiments,
        plot_reliability=_plot_reliability,
        plot_code_vector_sweep=_plot_code_vector_sweep,
    )
