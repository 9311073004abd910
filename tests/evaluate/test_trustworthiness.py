"""Small, seeded runs of benchmarks.evaluation. Tolerances come from their Monte Carlo error."""

from scipy import stats

from benchmarks import evaluation


def plausible(successes, rate, alternative):
    """Tell whether the count is consistent with a true rate no worse than `rate`."""
    test = stats.binomtest(int(successes.sum()), len(successes), rate, alternative=alternative)
    return test.pvalue > 0.001


def test_gold_free_scores_follow_the_gold():
    errors, pairs = evaluation.gold_free_scores(8, cv=4)
    assert abs(errors.mean()) < min(0.05, stats.t.isf(0.0005, 7) * errors.sem())
    assert plausible(pairs.query("gap >= 0.05")["agree"], 0.9, "less")


def test_the_default_test_is_quiet_on_equals_and_finds_a_fifth():
    cases = {"equal": ("blurred", "blurred again"), "apart": ("clean", "blurred")}
    rejected = evaluation.rejections(30, cases).set_index("case")["corrected"]
    assert plausible(rejected["equal"], 0.05, "greater")
    assert plausible(rejected["apart"], 0.8, "less")


def test_nested_cross_validation_finds_no_skill_in_noise():
    skill = evaluation.skill_on_noise(6, n_features=40, cv=3)
    assert skill["nested"].mean() < 2 * skill["nested"].sem()
    assert skill["nested"].mean() < skill["the search's own score"].mean()


def test_ten_folds_compile_the_model_at_most_once():
    (worker,) = evaluation.compilations(1, draws=50, tune=50, chains=1).itertuples()
    assert worker.fits == 10
    assert worker.compiling <= 1


def test_without_gold_our_labels_beat_the_mean_on_movie_reviews(real_data):
    table, _ = evaluation.movie_reviews(real_data, cv=3, draws=100, tune=150, chains=1)
    assert (table.loc["ours"] < table.loc["plain mean"]).all()
