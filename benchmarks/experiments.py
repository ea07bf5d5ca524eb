"""The single runs that the manual quotes: other experiments, options, controls and validations."""

import voxpath
from voxpath.metrics import macro_auc

HEADER = ("Run", "Method", "UAR [95%]", "AUC", "Matched AUC", "Further figures")
RUNS = (
    "svd_paralysis_male",
    "svd_edema_female",
    "svd_edema_speech",
    "svd_attractor",
    "svd_dimensions",
    "svd_diagnoses",
    "svd_to_voiced",
    "svd_and_voiced",
    "svd_binary method=acoustic utterances=[a_n,phrase]",
    "svd_binary method=acoustic methods.acoustic.use_age=true",
    "svd_binary method=acoustic cv.balance_age=true",
    "svd_binary method=acoustic features.rate_limit=15000",
    "svd_binary method=acoustic methods.acoustic.copies=0 cv.conditions=true",
    "svd_multiclass method=acoustic methods.acoustic.two_stage=true",
    "svd_attractor method=hmm_dissimilarity methods.hmm_dissimilarity.neighbours=9",
    "svd_paralysis_male method=lpc_linear methods.lpc_linear.quadratic=true",
    "svd_binary method=lpc_linear utterances=[phrase]",
    "svd_binary method=[acoustic,ifcm,svm,mfcc_svm,lpc_linear] cv.shuffle_labels=true",
    "svd_multiclass method=acoustic cv.shuffle_labels=true",
    "voiced_multiclass method=acoustic cv.repeats=10",
)
CONDITIONS = ("office_uar", "home_uar")
DECISIONS = (
    "calibration_slope",
    "calibration_intercept",
    "reject_rate",
    "miss_rate",
    "false_alarm_rate",
    "cost",
)


def rows():
    for run in RUNS:
        results = voxpath.train(*f"+experiment={run}".split())
        yield from _methods(run, results, CONDITIONS)
        if run == "svd_and_voiced":
            table = results.predictions["acoustic"]
            table = table.where(table["corpus"] == "voiced")
            area = macro_auc(table.y, table.probabilities)
            yield run, "acoustic, VOICED's speakers", "", f"{area:.3f}", "", ""
        if "cv.repeats" in run:
            pair = next(row for row in results.comparison if row["method"] == "acoustic")
            lead = "{difference:.3f} [{low:.3f}, {high:.3f}]".format(**pair)
            yield run, "the lead over age and sex", lead, "", "", f"p {pair['corrected_p']:.2f}"
    model = voxpath.train("+experiment=svd_binary", "method=acoustic").folder / "acoustic"
    for corpus in ("pvqd", "voiced"):
        yield from _methods(
            f"validate {corpus}", voxpath.validate(model, corpus, adapt=True), DECISIONS
        )


def _methods(run, results, further):
    for name, values in results.metrics.items():
        uar = "{uar:.3f} [{uar_low:.3f}, {uar_high:.3f}]".format(**values)
        areas = (f"{values[key]:.3f}" if key in values else "" for key in ("auc", "matched_auc"))
        more = ", ".join(f"{key} {values[key]:.3f}" for key in further if key in values)
        yield run, name, uar, *areas, more
