"""What the report says and draws of updated samples, delayed entry and competing risks."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from lifelines import AalenJohansenFitter
from pages import text_of
from scipy import stats
from visits import CASES, CAUSES, DESIGNS, R, run

import q2_condassoc
from q2_condassoc.model import cox
from q2_condassoc.results.wording import number, p_value

ESTIMATE = """async ([spells, cause]) =>
    (await import("report/statistics/incidence.js")).aalenJohansen(spells, cause)"""


@cache
def ldm(case):
    return run(case, fdr=0.9)


def counts_under(reader, figure, field="time"):
    texts = reader.drawn(figure, "text")
    return [(each[field], int(each["count"])) for each in texts if "count" in each]


def at_risk(rows, time):
    if time:
        return rows.query(f"start < {time} <= stop")
    return rows.query("start <= 0 and (stop > 0 or time == 0)")


def height_at(times, line):
    return pd.DataFrame(line).groupby("time")["share"].last().reindex(times, method="ffill")


@pytest.mark.parametrize("case", CASES)
def test_the_page_names_the_model_and_counts_each_cause(case):
    result = ldm(case)
    text = text_of(result, run(case, q2_condassoc.community), run(case, q2_condassoc.cat))
    model = "Fine-Gray" if case == "subdistribution" else "cause-specific Cox"
    assert f"Firth-penalised {model} models" in text
    assert ("deviance" in text) == (case == "baseline")
    assert ("Freedman-Lane" in text) == (case in ("baseline", "subdistribution"))
    assert ("adjusting for age, graft and day" in text) == (case in ("updated", "gaps"))

    rows = DESIGNS.get(case, DESIGNS["baseline"])
    events = rows["cause"].value_counts()
    assert f"relapse (tested) {events['relapse']} " in text
    assert f"death (competing) {events['death']} " in text
    assert f"All {rows['patient'].nunique()} 100.0%" in text
    ratios = np.exp(R[f"coefficient {case}"]["age"] + R[f"error {case}"]["age"] * np.r_[0, -1.96])
    assert "age: per unit {} {} to".format(*map(number, ratios)) in text
    assert text.count(f"From the {model} model without the microbiome") == 1


def test_each_discovery_gets_its_check_of_proportional_hazards():
    taxa = ldm("updated").taxa
    checked = taxa.query("detected").dropna(subset="proportional_hazards_p")
    listed = text_of(ldm("updated"), within="details")
    assert len(checked)
    for name, taxon in checked.iterrows():
        after = listed.partition(taxon["proportional_hazards"])[2]
        assert f"{name} (p = {p_value(taxon['proportional_hazards_p'])})" in after
    assert "discoveries' hazards" not in text_of(run("updated", fdr=0.001))


def test_two_hazards_of_one_event_are_two_analyses():
    text = text_of(ldm("baseline"), ldm("subdistribution"))
    for hazard in ("cause-specific", "subdistribution"):
        assert f"time to relapse, baseline, {hazard} hazard" in text


@pytest.mark.parametrize("case", ["baseline", "gaps"])
def test_the_curves_respect_competing_events_entry_times_and_updates(show, case):
    reader, rows = show(ldm(case)), DESIGNS[case]
    figure = reader.section("study").get_by_label("Cumulative incidence by cause")
    names = [cause["name"] for cause in ldm(case).details["survival"]["causes"]]
    for name, line in zip(names, reader.drawn(figure, "line"), strict=True):
        expected = R[f"incidence {case} {name}"]
        np.testing.assert_allclose(height_at(expected.index.astype(float), line), expected, 0, 1e-9)
    counts = counts_under(reader, figure)
    assert len(counts) > 2 and counts == [(time, len(at_risk(rows, time))) for time, _ in counts]

    chosen = reader.pick(reader.section("ldm"), "taxon")
    assert chosen.get_by_label("Kaplan-Meier").count() == 0
    figure = chosen.get_by_label("Cumulative incidence")
    figure.get_by_label("Groups").select_option("High or low")
    figure.get_by_label("Cause").select_option("death")
    reader.settle()
    groups = [group for _, group in rows.groupby(rows["reads"] > rows["reads"].median())]
    for group, line in zip(groups, reader.drawn(figure, "line"), strict=True):
        causes = group["cause"].map(CAUSES.index).to_numpy()
        curves = cox.aalen_johansen(group["start"].to_numpy(), group["stop"].to_numpy(), causes)
        np.testing.assert_allclose(height_at(curves.times, line), curves.incidence[1], 0, 1e-12)
    counts = counts_under(reader, figure)
    times = dict(counts)
    assert counts == [(time, len(at_risk(group, time))) for group in groups for time in times]

    if case == "gaps":
        assert_is_the_approach(reader, chosen.get_by_label("Trajectory up to the event"), rows)
    else:
        assert_bands_have_the_variance_of_lifelines(reader)


def assert_is_the_approach(reader, figure, rows):
    events = rows.query("cause == 'relapse'").set_index("patient")["stop"]

    def pairs(lag):
        current = {
            patient: rows.query(f"start < {time + lag} <= stop") for patient, time in events.items()
        }
        return [
            (everyone["reads"].mean() / 1000, own / 1000)
            for patient, everyone in current.items()
            for own in everyone["reads"][everyone["patient"] == patient]
        ]

    *paths, everyone, before = reader.drawn(figure, "line")
    for means in list(zip(everyone, before, strict=True))[::-8]:
        expected = np.mean(pairs(means[0]["lag"]), axis=0)
        np.testing.assert_allclose([each["share"] for each in means], expected, atol=1e-9)
    counts = counts_under(reader, figure, "lag")
    assert counts == [(lag, len(pairs(lag))) for lag, _ in counts]
    assert counts[-1] == (0, len(events)) and len(paths) == len(events)
    for path in paths:
        own = rows[rows["patient"].astype(str) == str(path[0]["subject"])].tail(len(path))
        assert [each["lag"] for each in path] == list(own["day"] - own["time"])
        assert [each["share"] for each in path] == list(own["reads"] / 1000)


def assert_bands_have_the_variance_of_lifelines(reader):
    """Without ties, which lifelines would break at random."""
    random = np.random.default_rng(0)
    stop, cause = random.exponential(size=60), random.integers(3, size=60)
    spells = pd.DataFrame({"start": 0, "stop": stop, "cause": cause, "censored": cause == 0})
    steps = pd.DataFrame(reader.page.evaluate(ESTIMATE, [spells.to_dict("records"), 2]))
    fit = AalenJohansenFitter().fit(stop, cause, event_of_interest=2)
    spared = 1 - fit.cumulative_density_.iloc[:, 0].to_numpy()
    np.testing.assert_allclose(steps["spared"], spared, atol=1e-12)
    inner = spared < 1
    spared, error = spared[inner], np.sqrt(fit.variance_.to_numpy()[inner].astype(float))
    power = np.exp(stats.norm.ppf(0.975) * error / (-spared * np.log(spared)))
    np.testing.assert_allclose(steps["low"][inner], spared**power, atol=1e-9)
    np.testing.assert_allclose(steps["high"][inner], spared ** (1 / power), atol=1e-9)


def test_the_few_samples_before_an_event_stand_out_from_the_rest(show):
    result = run("updated", q2_condassoc.community)
    events = result.samples.query("used")["event"].astype(int)
    reader = show(result)
    section = reader.section("community")
    symbols = reader.drawn(section.get_by_label("Ordination"), "symbol")
    groups = [each["group"] for each in symbols if not each["tip"].startswith("Centroid")]
    assert groups == sorted(events)  # the later ones are drawn on top
    boxes = reader.drawn(section.get_by_label("Diversity and outcome"), "rect")
    shannon = pd.Series(result.plots["diversity"]["shannon"])
    medians = shannon.groupby(events.to_numpy()).median()
    assert [box["value"] for box in boxes] == pytest.approx(list(medians))
