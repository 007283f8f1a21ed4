"""Commands that train, use, measure and manage models."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from selfloc_core.common.files import check_output, check_writable
from selfloc_core.common.names import short_list
from selfloc_core.common.progress import Progress, Report
from selfloc_core.errors import InputError
from selfloc_core.evaluation.grouping import Grouping
from selfloc_core.positioning.methods.registry import DEFAULT_METHOD, METHODS, Signals
from survey_app.cli.arguments import Assignments, LayoutName, MotionPath, SettingsFile, SurveyPath, no_model_yet
from survey_app.cli.console import progress_bars, show_table

if TYPE_CHECKING:
    import pandas as pd

    from selfloc_core.evaluation.evaluate import Evaluation
    from selfloc_core.scans.batch import Scans

_MAX_SEED = 2**32 - 1

ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A .model file.")]


def train(
    survey_path: SurveyPath,
    method: Annotated[str, Option(metavar="NAME", help=f"One of {', '.join(METHODS)}.")] = DEFAULT_METHOD,
    seed: Annotated[int, Option(metavar="N", min=0, max=_MAX_SEED, help="A seed repeats a run on the CPU.")] = 0,
    signals: Annotated[Signals, Option(help="The signals that the model uses.")] = Signals.BOTH,
    settings: SettingsFile = None,
    assignments: Assignments = None,
    out: Annotated[Path | None, Option(metavar="MODEL", help="Also write the model to this file.")] = None,
    use: Annotated[bool, Option("--use", help="Put it to use even if it measures worse.")] = False,
) -> None:
    """Train a model, keep it in the survey, and put it to use unless it measures worse than the one in use."""
    from selfloc_core.evaluation.candidate import keep_candidate, train_candidate
    from selfloc_core.positioning.file import with_atlas, write_model
    from selfloc_core.survey.erasing import erase_deleted
    from selfloc_core.survey.models import read_atlas
    from selfloc_core.survey.survey import open_checked
    from selfloc_core.training.options import TrainingOptions, read_settings

    options = TrainingOptions(method, seed, signals, read_settings(settings, assignments or ()))
    with open_checked(survey_path) as survey:
        check_writable(survey_path)
        if out:
            _check_model_output(out, inputs=[settings] if settings else [])
        with progress_bars() as report:
            report(Progress("Preparing", 0, 1))
            candidate = train_candidate(survey, options, report)
        with survey.database.transaction():
            outcome = keep_candidate(survey, candidate, use=use)
            if out:
                write_model(with_atlas(candidate.model_file, read_atlas(survey)), out)
        erase_deleted(survey)
        print(f"Trained {method}. The model is in {survey_path}" + (f" and in {out}." if out else "."))
        _show(candidate.evaluation, simulated=survey.simulated)
    if outcome.changes:
        print(f"The survey changed during training, so the model is older than the data: {outcome.changes}.")
    print(outcome.sentence)
    if other := outcome.other:
        print(f"To use {other.title} instead: selfloc models {survey_path} --use {other.number}")


def predict(
    model_path: Annotated[Path, Argument(metavar="MODEL", help="A .model file, or an exported .onnx file.")],
    table: Annotated[Path, Argument(metavar="TABLE", help="A scan table or a phone log; it needs no positions.")],
    out: Annotated[Path, Option(metavar="FIXES.csv", help="Gets a fix for every row.")],
    smooth: Annotated[bool, Option("--smooth", help="Let each fix draw on its recording's later scans too.")] = False,
    motion: MotionPath = None,
    layout: LayoutName = None,
) -> None:
    """Locate every scan of a table."""
    from selfloc_core.tables.layouts import find_layout
    from selfloc_core.tables.reading import read_motion_table, read_scans
    from selfloc_core.tables.writing import check_table_name, write_table

    check_table_name(out)
    check_output(out, inputs=[model_path, table, *filter(None, [motion])])
    with progress_bars() as report:
        report(Progress("Reading", 0, 1))
        check_shared, locate = _locator(model_path, smooth=smooth, motion=bool(motion))
        scans = read_scans(table, find_layout(layout) if layout else None)
        if motion:
            scans = read_motion_table(motion).attached_to(scans)
        report(Progress("Reading", 1, 1))
        caution = check_shared(scans)
        fixes = locate(scans, report)
    write_table(fixes.join(scans.rows[["recording", "time"]]), out)
    print(f"Located {fixes['x'].count():,} of {len(fixes):,} scans. The fixes are in {out}.")
    if caution:
        print(caution)


def evaluate(
    survey_path: SurveyPath,
    model_path: Annotated[
        Path | None, Argument(metavar="[MODEL]", help="A .model file; by default, the survey's model in use.")
    ] = None,
    by: Annotated[list[Grouping] | None, Option(help="Add a table with a row for each of these.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the figures as one JSON object.")] = False,
) -> None:
    """Measure a model's error on the survey's test points."""
    import msgspec

    from selfloc_core.evaluation.assessment import Assessor
    from selfloc_core.evaluation.evaluate import Basis, evaluate
    from selfloc_core.positioning.file import read_model
    from selfloc_core.survey.survey import open_checked

    with open_checked(survey_path) as survey, progress_bars() as report:
        report(Progress("Preparing", 0, 1))
        simulated, age_note = survey.simulated, ""
        if model_path:
            model = read_model(model_path)
            evaluation = evaluate(model, survey, report)
        elif in_use := Assessor().in_use(survey):
            model, evaluation, age_note = in_use.model, in_use.evaluation, in_use.age_note
        else:
            raise no_model_yet(survey_path)
    simulated = simulated or model.provenance.simulated
    if as_json:
        about = {"method": model.provenance.method, "simulated": simulated, "age_note": age_note or None}
        tables = {f"by_{grouping}": evaluation.by(grouping).to_dict("records") for grouping in by or ()}
        if Grouping.ZONE in (by or ()):
            tables["zone_confusions"] = evaluation.rooms.confusions.to_dict("records")
        print(msgspec.json.encode(evaluation.as_dict() | about | tables).decode())  # NaN becomes null
        return
    if model_path and evaluation.basis == Basis.HELD_OUT:
        print(f"{survey_path} has no test points for this model: the figures are from points held out in training.")
    _show(evaluation, simulated=simulated)
    if age_note:
        print(age_note)
    for grouping in by or ():
        print()
        show_table(evaluation.by(grouping))


def update(
    model_path: ModelPath,
    table: Annotated[Path, Argument(metavar="TABLE", help="New scans from all over the site; they need no positions.")],
    out: Annotated[Path, Option(metavar="MODEL", help="Gets the updated model, unless that scores worse.")],
    layout: LayoutName = None,
) -> None:
    """Bring a model up to date from unlabelled scans, and report access points that have changed."""
    from selfloc_core.positioning.file import model_to_bytes, read_model, write_model
    from selfloc_core.tables.layouts import find_layout
    from selfloc_core.tables.reading import read_scans
    from selfloc_core.training.update import update_model

    _check_model_output(out, inputs=[model_path, table])
    model, scans = read_model(model_path), read_scans(table, find_layout(layout) if layout else None)
    if caution := model.site.check_shared(scans):
        print(caution)
    with progress_bars() as report:
        result = update_model(model, scans, report)
    for what, aps in vars(result.changes).items():
        print(f"Access points that have {what}: {', '.join(aps) or 'none'}")
    updated = result.accepted_model()
    write_model(model_to_bytes(updated), out)
    if unlearned := sorted(set(result.changes.appeared) - set(updated.site.aps)):
        print(f"Not learned, since only ranges can be learned without labels: {short_list(unlearned)}")
    print(f"The error at held-out points is {result.figures}. Wrote {out}.")


def models(
    survey_path: SurveyPath,
    use: Annotated[str | None, Option(metavar="MODEL", help="Put this model, by number or name, to use.")] = None,
    name: Annotated[tuple[str, str] | None, Option(metavar="MODEL NAME", help="Give a model a name.")] = None,
    delete: Annotated[str | None, Option(metavar="MODEL", help="Erase a model.")] = None,
) -> None:
    """Compare the survey's trained models. A star marks the one in use."""
    import pandas as pd

    from selfloc_core.evaluation.assessment import UNLIKE_NOTE, Assessor, comparable
    from selfloc_core.survey.change import together
    from selfloc_core.survey.erasing import erase_deleted
    from selfloc_core.survey.models import delete_model, find_model, rename_model, use_model
    from selfloc_core.survey.survey import open_checked

    with open_checked(survey_path) as survey:
        edits = [
            *([use_model(survey, find_model(survey, use))] if use else []),
            *([rename_model(find_model(survey, name[0]), name[1])] if name else []),
            *([delete_model(find_model(survey, delete))] if delete else []),
        ]
        if edits:
            together("edit models", *edits).apply(survey)
            erase_deleted(survey)
        assessments, simulated = Assessor().every(survey), survey.simulated
    if not assessments:
        if edits:
            print(f"{survey_path} has no model left.")
            return
        raise no_model_yet(survey_path)
    rows = [{"": "*" * a.stored.in_use, "No.": a.stored.number, "Name": a.stored.name} | a.facts() for a in assessments]
    table = pd.DataFrame(rows)
    show_table(table.loc[:, ~table.isin(["", "–"]).all()])
    for assessment in assessments:
        if assessment.changes:
            print(f"{assessment.stored.title}: {assessment.age_note}")
    if not comparable(assessments):
        print(UNLIKE_NOTE)
    if simulated:
        print("The site is simulated: these figures say nothing of a real one.")


def _locator(
    path: Path, *, smooth: bool, motion: bool
) -> tuple[Callable[["Scans"], str], Callable[["Scans", Report], "pd.DataFrame"]]:
    """The file's `check_shared` and `locate_scans`."""
    if path.suffix.lower() != ".onnx":
        from selfloc_core.positioning.file import read_model

        model = read_model(path)
        return model.site.check_shared, partial(model.locate_scans, smooth=smooth)
    if smooth or motion:
        raise InputError("An ONNX file uses neither steps nor later scans: for --motion or --smooth, give the .model.")
    from selfloc_core.exchange.onnx_model.running import OnnxModel

    exported = OnnxModel(path)
    return exported.check_shared, exported.locate_scans


def _check_model_output(out: Path, inputs: list[Path]) -> None:
    from selfloc_core.tables.writing import SUFFIXES

    check_output(out, inputs)
    if out.name.lower().endswith(SUFFIXES):
        raise InputError(f"{out} is the name of a table, not of a model: end it in .model.")


def _show(evaluation: "Evaluation", *, simulated: bool) -> None:
    import pandas as pd

    from selfloc_core.evaluation.assessment import PREDICTED_NOTE
    from selfloc_core.evaluation.evaluate import Basis

    print(f"Error on {evaluation.points:,} {evaluation.basis}" + (" of a simulated site:" if simulated else ":"))
    show_table(pd.DataFrame([evaluation.overall.as_dict()]))
    print(f"The 90 % radius holds the true position for {100 * evaluation.covered:.0f} % of fixes.")
    if evaluation.zone_right is not None:
        print(f"The room is right for {100 * evaluation.zone_right:.1f} % of the scans that were taken in a zone.")
    if evaluation.right_floor is not None:
        print(f"The floor is right for {100 * evaluation.right_floor:.1f} % of fixes.")
    if evaluation.other_phones:
        print(f"In cross-validation: {evaluation.other_phones_note}")
    if evaluation.seen_in_training:
        print(f"Left out {evaluation.seen_in_training:,} test scans that this model was trained on.")
    if evaluation.caution:
        print(evaluation.caution)
    if evaluation.basis == Basis.PREDICTED:
        print(PREDICTED_NOTE)
    for ap, off_m in evaluation.misplaced_pins.items():
        print(f"The ranges put {ap} about {off_m:.0f} m from its pin, so the pin was not used: check it.")
