"""Figures 5 to 8."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mfrl_planner.arrays import Floats
from mfrl_planner.files import replacing
from mfrl_planner.trajectory.flatness import sample_flight
from mfrl_planner.vehicle.physics import physics_of
from mfrl_training.data.encoding import paper_inputs
from mfrl_training.data.flights import TrainingFlight, at_time_scale, baseline_curve
from mfrl_training.data.labelling import high_fidelity_soc, low_fidelity_soc
from mfrl_training.errors import TrainingError
from mfrl_training.missions import paper_points, stream
from mfrl_training.paper.efficiency import LOW_ONLY, MULTI, SINGLE, ScoredSurrogate
from mfrl_training.paper.policies import MIN_ENERGY_MFGP, MIN_TIME, TrainedPolicy
from mfrl_training.paper.table import as_in_the_paper
from mfrl_training.run import TrainingRun
from mfrl_training.surrogate.samples import unlabelled

BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#666666"
COLOURS = {MULTI: BLUE, SINGLE: ORANGE, MIN_ENERGY_MFGP: BLUE, MIN_TIME: ORANGE}
CHARGE_LABEL = "Charge used (% of the pack)"


def save(figure: Figure, path: Path) -> None:
    """Write a figure atomically."""
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=80, metadata={"Software": None})


def sample_efficiency(
    scored_surrogates: Sequence[ScoredSurrogate], physics_mape_pct: float
) -> Figure:
    """Draw Figure 5: the error against the number of high-fidelity samples."""
    figure, panels = _panels(2)
    for axes, inputs in zip(panels, ("paper", "physical"), strict=True):
        own = [each for each in scored_surrogates if each.inputs == inputs]
        counts = sorted({each.high_samples for each in own} - {0})
        for kind in (MULTI, SINGLE):
            errors = np.array([_mapes(own, kind, count) for count in counts])
            axes.plot(counts, errors.mean(axis=1), color=COLOURS[kind], label=kind)
            axes.plot(counts, errors, "x", color=COLOURS[kind])
        level, label = np.mean(_mapes(own, LOW_ONLY, 0)), LOW_ONLY
        if inputs == "physical":
            level, label = np.float64(physics_mape_pct), "the physics, uncorrected"
        axes.axhline(float(level), color=GREY, linestyle="--", label=label)
        axes.set(xscale="log", xlabel="High-fidelity samples", ylabel="MAPE (%)", ylim=(0, None))
        axes.set_title(f"{inputs.capitalize()} inputs; a cross for each seed")
        axes.legend()
    return figure


def error_histograms(scored_surrogates: Sequence[ScoredSurrogate]) -> Figure:
    """Draw Figure 6: the distribution of the errors with the fewest samples."""
    figure, (axes,) = _panels(1)
    chosen = _with_fewest_samples(scored_surrogates)
    errors = {
        kind: np.concatenate([each.errors_pct for each in chosen if each.kind == kind])
        for kind in (MULTI, SINGLE)
    }
    top_pct = np.percentile(np.concatenate(list(errors.values())), 98)
    for kind, errors_pct in errors.items():
        bins = np.linspace(0, top_pct, 40).tolist()
        label = f"{kind}, mean {errors_pct.mean():.1f} %"
        axes.hist(errors_pct.clip(0, top_pct), bins, color=COLOURS[kind], alpha=0.5, label=label)
        axes.axvline(errors_pct.mean(), color=COLOURS[kind], linestyle="--")
    axes.set(xlabel="Absolute error (%); the last bin holds all larger ones", ylabel="Test flights")
    axes.set_title(f"Paper inputs, {chosen[0].high_samples} high-fidelity samples, all seeds")
    axes.legend()
    return figure


def time_scaling(run: TrainingRun, scored_surrogates: Sequence[ScoredSurrogate]) -> Figure:
    """Draw Figure 7: one mission's charge against its duration."""
    vehicle, settings = run.vehicle, run.config.missions
    points = paper_points(stream(run.config.seed, "figure 7"), 9, settings.space_m)
    baseline = baseline_curve(vehicle, points)
    if baseline is None:
        raise TrainingError(f"{vehicle.name} has no min-snap plan for the mission of Figure 7")
    scaled = (at_time_scale(*baseline, scale) for scale in np.linspace(*settings.time_scales, 37))
    simulated = [(flight, high_fidelity_soc(vehicle, flight)) for flight in scaled if flight]
    flights, socs = zip(*((flight, soc) for flight, soc in simulated if soc), strict=True)
    durations_s = [flight.trajectory.duration_s for flight in flights]

    figure, (path, power, charge) = _panels(3)
    _draw_path(path, flights[0], points, GREY)
    for index, colour in ((0, ORANGE), (int(np.argmin(socs)), BLUE), (-1, GREY)):
        _draw_power(power, run, flights[index], colour, f"{durations_s[index]:.0f} s")
    charge.plot(durations_s, 100 * np.array(socs), "k", label="high fidelity")
    lows = [100 * (low_fidelity_soc(vehicle, flight) or np.nan) for flight in flights]
    charge.plot(durations_s, lows, "--", color=GREY, label="low fidelity")
    samples = unlabelled([paper_inputs(flight, settings.space_m) for flight in flights])
    for each in _with_fewest_samples(scored_surrogates):
        if each.seed == 0:
            predicted = 100 * each.model.predict(samples).soc_needed.cpu().numpy()
            label = f"{each.kind} GP, {each.high_samples} samples"
            charge.plot(durations_s, predicted, color=COLOURS[each.kind], label=label)
    charge.set(xlabel="Duration (s)", ylabel=CHARGE_LABEL)
    charge.legend()
    return figure


def case_study(run: TrainingRun, trained: Sequence[TrainedPolicy]) -> Figure:
    """Draw Figure 8: one mission's path and power under MinTime and MinEnergy."""
    points = paper_points(stream(run.config.seed, "figure 8"), 7, run.config.missions.space_m)
    figure, (path, power) = _panels(2)
    for name, policy, _ in trained:
        if name in COLOURS:
            flight = as_in_the_paper(run.vehicle, policy, points)
            soc = high_fidelity_soc(run.vehicle, flight)
            cost = f"{100 * soc:.0f} % of the pack" if soc else "not tracked"
            _draw_path(path, flight, points, COLOURS[name])
            label = f"{name}: {flight.trajectory.duration_s:.0f} s, {cost}"
            _draw_power(power, run, flight, COLOURS[name], label)
    return figure


def _panels(count: int) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(1.5 + 4 * count, 3.8), layout="constrained")
    return figure, [figure.add_subplot(1, count, index + 1) for index in range(count)]


def _mapes(scored_surrogates: Sequence[ScoredSurrogate], kind: str, count: int) -> list[float]:
    return [
        c.errors_pct.mean() for c in scored_surrogates if (c.kind, c.high_samples) == (kind, count)
    ]


def _with_fewest_samples(scored_surrogates: Sequence[ScoredSurrogate]) -> list[ScoredSurrogate]:
    own = [each for each in scored_surrogates if each.inputs == "paper" and each.high_samples]
    fewest = min(each.high_samples for each in own)
    return [each for each in own if each.high_samples == fewest]


def _draw_path(axes: Axes, flight: TrainingFlight, points: Floats, colour: str) -> None:
    path = flight.trajectory.sample(np.linspace(0, flight.trajectory.duration_s, 600))
    axes.plot(*(path[:, :2] + points[0, :2]).T, color=colour)
    axes.plot(*points[:, :2].T, "k.")
    for number, point in enumerate(points):
        axes.annotate(str(number), (point[0], point[1]), (3, 3), textcoords="offset points")
    axes.set(xlabel="East (m)", ylabel="North (m)")
    axes.set_aspect("equal", "datalim")


def _draw_power(
    axes: Axes, run: TrainingRun, flight: TrainingFlight, colour: str, label: str
) -> None:
    times_s = np.linspace(0, flight.trajectory.duration_s, 600)
    power_w = sample_flight(physics_of(run.vehicle), flight.trajectory, times_s).power_w
    axes.plot(times_s, power_w, color=colour, label=label)[0].sticky_edges.y.append(0)
    axes.margins(y=0.25)  # room for the legend
    axes.set(xlabel="Time (s)", ylabel="Power (W)")
    axes.legend()
