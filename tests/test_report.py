from collections import Counter
from html.parser import HTMLParser

import matplotlib.pyplot as plt
import pytest

import bayes_wear as bw
from bayes_wear.report.findings import findings

NAMES = ["<script>", "=1+1", "$x^2$", "李", "--><b>"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts = [], [], []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes += attrs

    def handle_data(self, data):
        if data.strip():
            self.texts.append((self.tags[-1], data.strip()))


@pytest.fixture(scope="module")
def fit():
    noise_sd = dict(zip(NAMES, [0.7, 2, 2, 2, 4], strict=True))
    simulation = bw.simulate(
        300, noise_sd, bias=[0, 2, -2, 0, 0], scale=[1, 1, 1, 0.5, 1], random_seed=1
    )
    wide = simulation.panel.to_wide().rename(lambda item: f"<i>{item}")
    wide.loc["<i>7", "李"] = 300
    return bw.ExpertModel(bw.Panel.from_wide(wide)).fit(random_seed=1, progressbar=False)


@pytest.fixture(scope="module")
def page(fit, tmp_path_factory):
    path, open_figures = tmp_path_factory.mktemp("report") / "report.html", plt.get_fignums()
    fit.report(path)
    assert plt.get_fignums() == open_figures
    return Page(path)


def test_the_findings_name_what_was_simulated(fit):
    found = {title: " ".join(lines) for title, lines in findings(fit).items()}
    assert found["Who is best"].startswith("'<script>' is the most precise expert")
    assert "'=1+1' labels higher than the consensus" in found["Who is biased"]
    assert "'$x^2$' labels lower than the consensus" in found["Who is biased"]
    assert "'李' uses a narrower scale" in found["Who is biased"]
    assert "'<script>'" not in found["Who is biased"]
    assert "'李' gave 300 to the item '<i>7'" in found["The labels"]


def test_the_page_leads_with_the_findings(fit, page):
    diagnosis, bullets = fit.diagnose(), [text for tag, text in page.texts if tag == "li"]
    assert bullets == [line for lines in findings(fit).values() for line in lines]
    assert {diagnosis.verdict, *diagnosis.alarms, *diagnosis.limits} <= set(bullets)
    assert page.tags.index("li") < page.tags.index("svg") < page.tags.index("table")


def test_names_stay_text_in_tables_and_plots(page):
    assert not {"script", "b", "i"} & set(page.tags)
    for name in NAMES:
        assert {("th", name), ("text", name)} <= set(page.texts)


def test_the_page_needs_nothing_else(page):
    links = [value for name, value in page.attributes if name in ("src", "href", "xlink:href")]
    assert links
    assert all(link.startswith(("#", "data:")) for link in links)
    ids = Counter(value for name, value in page.attributes if name == "id")
    assert max(ids.values()) == 1
    assert {link[1:] for link in links if link.startswith("#")} <= ids.keys()


def test_a_failed_sampler_comes_first_and_equals_are_not_ranked(tmp_path):
    simulation = bw.simulate(12, [1, 1], random_seed=2)
    model = bw.ExpertModel(simulation.panel.with_gold(simulation.truth))
    model.fit(draws=20, random_seed=1, progressbar=False).report(tmp_path / "report.html")
    texts = Page(tmp_path / "report.html").texts
    bullets = [text for tag, text in texts if tag == "li"]
    assert bullets[0].startswith("Do not trust these numbers yet")
    assert any(line.startswith("No expert is clearly the most precise") for line in bullets)
    assert "No expert clearly labels higher or lower than the true label." in bullets
    assert not any("consensus" in text for _, text in texts)
