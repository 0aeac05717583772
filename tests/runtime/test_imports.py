import subprocess
import sys

import pytest

SCRIPT = """
import sys
from unshuffle._runtime.imports import _Placeholder, import_estimator_base
{before}
import_estimator_base()
assert "sklearn.base" in sys.modules
assert not isinstance(sys.modules.get("scipy.stats"), _Placeholder)
import scipy
from sklearn.metrics import roc_auc_score
assert roc_auc_score([0, 1, 1], [0, 2, 1]) == 1
assert scipy.stats.rankdata([5, 3]).tolist() == [2, 1]
assert _Placeholder("scipy.stats").rankdata is scipy.stats.rankdata
"""


@pytest.mark.slow
@pytest.mark.parametrize("before", ["", "import scipy.stats"])
def test_the_package_that_was_put_off_is_there_when_it_is_used(before):
    subprocess.run([sys.executable, "-c", SCRIPT.format(before=before)], check=True)
