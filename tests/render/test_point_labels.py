from massgen_core.findings.study.comparison import Score
from massgen_core.findings.study.evidence import Tradeoff, TradeoffPoint
from massgen_core.render.charts.point_labels import labels_of


def test_crowded_names_do_not_run_off_the_side_of_the_chart():
    score = Score(0.5, (0.1, 0.9))
    crowd = [TradeoffPoint(f"The team with the long name, number {n}", n, score, 0.99, "1 s") for n in range(7)]
    chart = Tradeoff("Right", "time", [TradeoffPoint("Three", 7, score, 0.4, "0.4 s"), *crowd], "")
    assert chart.across.place(0.99) > 0.8
    assert [side for _, side in labels_of(chart)[1:] if not side.endswith("left")] == []
