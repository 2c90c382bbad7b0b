import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.transfer import measures, translators
from brain.transfer.gap import findings
from brain.transfer.pipeline import NONE, Validation
from brain.transfer.settings import TranslatorConfig
from brain.transfer.signals import Domains, Sensors, hold_out, moments, spectrum, tile, untile
from brain.transfer.translators.residual import fit_kernel
from brain.transfer.translators.style import pair

FORCE = Sensors(("force",), ("N",), 50)
CONFIG = TranslatorConfig(vae_steps=200, gan_steps=300)
STEPS = np.arange(400)[:, None]


def smooth(rng, count=12):
    waves = [3 * np.sin(STEPS / rng.uniform(20, 40) + rng.uniform(0, 7)) for _ in range(count)]
    return [wave + rng.normal(0, 0.05, wave.shape) for wave in waves]


def rough(rng):
    tones = [np.sin(2 * np.pi * STEPS / 6.4 + rng.uniform(0, 7)) for _ in range(12)]
    return [trace + 4 + tone + rng.normal(0, 0.3, tone.shape) for trace, tone in zip(smooth(rng), tones)]


def translated(name):
    """A fresh source, its translation, and fresh real traces."""
    rng = np.random.default_rng(0)
    translate = translators.fit(name, Domains(FORCE, smooth(rng), rough(rng)), CONFIG, rng)
    source = smooth(rng)
    return source, translate(source), rough(rng)


@pytest.mark.parametrize(
    ("name", "left"),
    [
        ("moments", 0.7),
        ("noise", 0.15),
        ("gp", 0.25),
        ("style", 0.4),
        ("style-plain", 0.9),
        ("cvae", 0.9),
        ("cyclegan", 0.9),
    ],
)
def test_a_translator_nears_unseen_real_traces_and_keeps_the_content(name, left):
    source, output, real = translated(name)
    assert measures.mismatch(output, real) < left * measures.mismatch(source, real)
    assert measures.content_correlation(source, output) > 0.9


def test_the_kernel_fit_finds_a_tones_period_and_the_noise():
    rng = np.random.default_rng(0)
    cut = np.sin(2 * np.pi * np.arange(32) / 6 + rng.uniform(0, 7, (200, 1))) + rng.normal(0, 0.3, (200, 32))
    _, period, _, white = fit_kernel(cut, 6.4)
    assert (period, white) == pytest.approx((6, 0.3), rel=0.05)


def test_pairing_goes_by_direction_and_not_by_length():
    style = np.array([[100.0, 100], [1, 0], [0, 0.1]])
    assert pair(np.array([[0, 5.0], [3, 0.1], [1, 1]]), style, 1, np.random.default_rng(0)).tolist() == [2, 1, 0]


@given(st.lists(st.integers(1, 100), min_size=1, max_size=5))
def test_tiles_hold_each_step_once(lengths):
    traces = [np.arange(2.0 * length).reshape(-1, 2) + number for number, length in enumerate(lengths)]
    assert [trace.tolist() for trace in untile(tile(traces), traces)] == [trace.tolist() for trace in traces]


@given(st.lists(st.integers(32, 500), min_size=1, max_size=8).filter(lambda sizes: sum(n // 32 for n in sizes) >= 6))
def test_no_step_is_both_fitted_on_and_judged_by(lengths):
    traces = np.split(np.arange(sum(lengths))[:, None], np.cumsum(lengths)[:-1])
    fitting, judging = hold_out(Domains(FORCE, traces, traces))
    assert sorted(np.concatenate([*fitting.real, *judging.real])[:, 0]) == list(range(sum(lengths)))
    assert min(map(len, [*fitting.real, *judging.real])) >= 32 and judging.real


def test_measures_of_noise_ten_times_as_large_and_shifted():
    noise = [np.random.default_rng(0).normal(0, 2, (20_000, 1))]
    assert spectrum(noise)[1:].mean() == pytest.approx(4, rel=0.05)
    assert measures.spectral_gap_db(noise, [10 * noise[0] + 7]) == pytest.approx(20)
    assert measures.wasserstein(noise, [noise[0] + 7]) == pytest.approx(7)
    assert measures.classifier_accuracy(noise, [10 * noise[0]]) == 1
    assert measures.classifier_accuracy([noise[0][:10_000]], [noise[0][10_000:]]) == pytest.approx(0.5, abs=0.07)


def test_copying_real_traces_loses_the_content():
    rng = np.random.default_rng(0)
    assert measures.content_correlation(smooth(rng), rough(rng)) < 0.5


def test_findings_name_the_offset_and_the_tone_and_nothing_by_chance():
    rng = np.random.default_rng(0)
    simulated, real = smooth(rng), rough(rng)
    (sentence,) = findings(Domains(FORCE, simulated, real))
    assert f"{(moments(real)[0] - moments(simulated)[0])[0]:.3g} N higher" in sentence and "7.8 Hz" in sentence
    assert findings(Domains(FORCE, smooth(rng), smooth(rng))) == []


def test_the_best_translator_must_help_and_keep_the_content():
    held_out = Domains(FORCE, [], [np.zeros((600, 1))])  # enough to tell spectra 1 dB apart

    def best(**entrants):
        figures = {NONE: (10, 1), **entrants}
        keys = "mismatch_db", "content_correlation"
        return Validation(held_out, {}, {}, {name: dict(zip(keys, both)) for name, both in figures.items()}).best()

    assert best(copier=(1, 0.2), fair=(5, 0.95), good=(3, 0.95)) == "good"
    assert best(simple=(3.5, 0.95), fancy=(3, 0.95)) == "simple"
    assert best(copier=(1, 0.2), feeble=(9, 1)) == NONE
