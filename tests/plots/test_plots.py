import io

import matplotlib.pyplot as plt
import nbclient
import nbformat
import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

import bayes_wear as bw
from bayes_wear.plots import canvas, names

NAMES = ["<script>", "=1+1", "$x^2$", r"$\oops$", "_flat"]
QUICK = {"draws": 50, "tune": 100, "chains": 2, "random_seed": 1, "progressbar": False}


@pytest.fixture(scope="module")
def simulation():
    noise_sd = dict(zip(NAMES, [3, 1, 2, 1.5, 0.5], strict=True))
    return bw.simulate(300, noise_sd, bias=[0, 2, 0, 0, 0], scale=[1, 1, 1, 1, 0], random_seed=1)


@pytest.fixture(scope="module")
def fit(simulation):
    return bw.ExpertModel(simulation.panel).fit(**QUICK)


@pytest.fixture(scope="module")
def crowd():
    simulation = bw.simulate(150, np.linspace(0.5, 3, 40), missing=0.6, random_seed=1)
    return bw.ExpertModel(simulation.panel).fit(**QUICK), simulation


def words(figure):
    return "\n".join(text.get_text() for text in figure.findobj(Text))


def top_down(ax):
    ticks = sorted(ax.get_yticklabels(), key=lambda tick: -tick.get_position()[1])
    return [tick.get_text() for tick in ticks]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "plot",
    ["experts", "bias_scale", "labels", "residuals", "agreement", "recovery", "trace", "rank"],
)
def test_names_are_drawn_as_text_and_z_is_the_consensus(fit, simulation, plot):
    chains = [["noise_sd"]]
    arguments = {"agreement": NAMES[2:4], "recovery": [simulation], "trace": chains, "rank": chains}
    figure, svg = getattr(fit, f"plot_{plot}")(*arguments.get(plot, [])), io.StringIO()
    with plt.rc_context({"svg.fonttype": "none"}):
        figure.savefig(svg, format="svg")  # as mathtext, \oops would raise
    assert r"$\oops$" in svg.getvalue()
    assert "true label" not in words(figure)
    assert plt.get_fignums() == [figure.number]


def test_experts_are_best_first_with_the_tables_intervals(fit):
    (ax,) = fit.plot_experts(0.8).axes
    table = fit.experts(0.8).sort_values("error_sd")
    assert top_down(ax) == table.index.tolist()
    bars = sorted(ax.lines, key=lambda line: -line.get_ydata()[0])
    ends = np.array([bar.get_xdata() for bar in bars])
    np.testing.assert_allclose(ends[:4], table[["error_sd_lower", "error_sd_upper"]][:4], rtol=0.03)
    assert ax.get_xlim()[1] < table.loc["_flat", "error_sd_upper"]


def test_a_crowd_is_cut_to_what_can_be_read(crowd):
    fit, simulation = crowd
    order = fit.experts()["error_sd"].sort_values().index.tolist()
    assert top_down(fit.plot_experts().axes[0]) == order[:12] + order[-6:]
    assert len(fit.plot_bias_scale().legends[0].get_texts()) == 9
    shown = [ax.get_title().split()[0] for ax in fit.plot_labels().axes]
    assert (len(shown), shown[0], shown[-1]) == (6, order[0], order[-1])
    assert "20 most suspicious of 40" in words(fit.plot_residuals())
    assert "40 experts, by true value" in words(fit.plot_recovery(simulation))
    r_hat = fit.diagnose().parameters["r_hat"].filter(like="bias[")
    trace = words(fit.plot_trace())
    assert "12 of 121" in trace
    assert r_hat.idxmax().replace("'", "") in trace


def test_agreement_draws_the_differences_and_the_fits_limits(fit):
    (ax,) = fit.plot_agreement("=1+1", "$x^2$").axes
    wide, limits = fit.panel.to_wide(), fit.agreement("=1+1", "$x^2$")["mean"]
    differences = np.sort(ax.collections[0].get_offsets()[:, 1])
    np.testing.assert_allclose(differences, np.sort(wide["=1+1"] - wide["$x^2$"]))
    heights = [line.get_ydata()[0] for line in ax.lines]
    assert heights == limits[["upper_limit", "difference", "lower_limit"]].tolist()


def test_a_slip_other_units_and_shared_error():
    rng = np.random.default_rng(2)
    wide = bw.simulate(300, dict.fromkeys("abcdefg", 1), random_seed=1).panel.to_wide()
    shared = rng.normal(0, 1, 300)
    wide = wide.assign(c=wide["c"] + shared, d=wide["d"] + shared, g=1000 * wide["g"])
    wide.loc[0, "a"] = 500
    fit = bw.ExpertModel(bw.Panel.from_wide(wide), expert_groups=[]).fit(**QUICK)
    for figure in fit.plot_labels(["a"]), fit.plot_agreement("a", "b"):
        assert "1 slip left out" in words(figure)
        assert figure.axes[0].get_ylim()[1] < 20
    figure = fit.plot_bias_scale()
    assert "Off the chart: g" in words(figure)
    assert figure.axes[0].get_xlim()[1] < 2
    marked = [text for text in fit.plot_residuals().axes[0].texts if "•" in text.get_text()]
    assert max(marked, key=lambda text: float(text.get_text()[:-1])).get_position() == (2, 2)


def test_replicates_are_paired_singly_and_gold_names_the_true_label():
    simulation, rng = bw.simulate(8, {"a": 1, "b": 1}, random_seed=1), np.random.default_rng(1)
    rows = pd.concat([simulation.panel.to_long()] * 2, ignore_index=True)
    rows["label"] += rng.normal(size=len(rows))
    fit = bw.ExpertModel(bw.Panel.from_long(rows, gold=simulation.truth[:4])).fit(**QUICK)
    assert len(fit.plot_agreement("a", "b").axes[0].collections[0].get_offsets()) == 16
    assert "true label" in words(fit.plot_experts())
    assert "No pair to test" in words(fit.plot_residuals())


def test_a_million_items_are_sampled():
    ax, x = canvas.new_figure(2).subplots(), np.arange(1e6)
    canvas.scatter(ax, x, -x)
    points = ax.collections[0].get_offsets()
    assert len(points) == 3000
    assert np.array_equal(points[:, 0], -points[:, 1])
    assert np.ptp(points[:, 0]) > 0.99e6
    assert "3,000 of 1,000,000" in words(ax.figure)


def test_bad_choices_list_the_good_ones(fit):
    with pytest.raises(ValueError, match=r"'zed'.*<script>"):
        fit.plot_labels(["zed"])
    with pytest.raises(ValueError, match=r"no variable 'sigma'.*noise_sd"):
        fit.plot_trace(["sigma"])


@pytest.mark.filterwarnings("error")
def test_a_missing_letter_comes_from_another_installed_font(monkeypatch):
    # STIX ships with matplotlib and has a few kana, which its default font lacks.
    stix, letter = font_manager.findfont("STIXGeneral"), "の"
    assert not FT2Font(font_manager.findfont("DejaVu Sans")).get_char_index(ord(letter))
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [__file__, str(stix)])
    for name in ("_installed_fonts", "_family_with"):
        monkeypatch.setattr(names, name, getattr(names, name).__wrapped__)
    figure = canvas.new_figure(1)
    names.literal([figure.suptitle(letter)])
    figure.savefig(io.BytesIO())


def test_a_notebook_shows_each_plot_once(fit, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    fit.save(tmp_path / "fit.nc")
    cells = [
        "import bayes_wear as bw\nfit = bw.load('fit.nc')\nfit.plot_experts()",
        "fit.plot_bias_scale()",
        "figure = fit.plot_experts()",
        "fit.plot_bias_scale()\nfit.plot_experts()",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    nbclient.execute(notebook, cwd=str(tmp_path))
    pictures = [
        sum("image/png" in output.get("data", {}) for output in cell.outputs)
        for cell in notebook.cells
    ]
    assert pictures == [1, 1, 1, 2]
