from types import SimpleNamespace

import pytest

from cloudhabit.ml.figures.comparison import Comparison
from cloudhabit.ml.recipe import Recipe


def scores(validation, test=0.5):
    return {
        split: {"macro_f1": f1, "count": 21, "data": "real"}
        for split, f1 in (("validation", validation), ("test", test))
    }


@pytest.mark.parametrize(("second", "tied"), [(0.9, True), (0.8, False)])
def test_the_conclusion_goes_by_validation_and_tells_of_a_tie(second, tied):
    runs = {"svm": scores(0.9), "knn1": scores(second, test=1.0)}
    data, recipe = SimpleNamespace(origin="real"), Recipe(network="svm", preprocessing="none")
    records = {name: SimpleNamespace(scores=own, data=data, recipe=recipe) for name, own in runs.items()}
    records["knn1"].recipe = recipe.changed({"epochs": 20 if tied else 2})
    validation = SimpleNamespace(masks=False)
    text = Comparison(
        None, records, runs, {"rules": scores(0.95)}, "knn1", "knn1", False, validation
    ).conclusion
    assert ("unequal" in text) != tied
    assert text.startswith("The best network is svm, with macro F1 0.900 on 21 real validation pictures.")
    assert ("It ties with knn1." in text) == tied
