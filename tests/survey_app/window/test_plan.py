from PIL import Image
from PySide6.QtWidgets import QDialogButtonBox

from selfloc_core.planning.points import State


def test_a_plan_and_its_width_give_a_grid_that_can_be_changed_and_undone(in_blank, tmp_path):
    commands = in_blank.workspace.commands
    Image.new("RGB", (400, 200), "white").save(tmp_path / "plan.png")
    assert "Open a floor plan" in in_blank.workspace.header.advice.text()
    in_blank.press(commands.plan.open_plan)
    in_blank.choose_file(tmp_path / "plan.png")
    assert not in_blank.dialog().findChild(QDialogButtonBox).button(QDialogButtonBox.StandardButton.Ok).isEnabled()
    in_blank.enter_metres(20, 2)
    assert len(in_blank.drawn(State.TO_DO)) == 10 * 5
    assert in_blank.cards.plan.note.text() == "20.0 × 10.0 m, a cell every 2 m"

    in_blank.press(commands.plan.set_grid)
    in_blank.enter_metres(0.05)
    in_blank.wait_for_notice("is the most")
    assert len(in_blank.drawn(State.TO_DO)) == 10 * 5

    in_blank.press(commands.undo)
    in_blank.settle()
    assert not in_blank.points
    assert in_blank.map.ground.plan_picture is None
