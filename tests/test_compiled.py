import shutil
import subprocess
import sys

from tests.projects import ROOT


def test_the_cache_notices_a_change_in_a_kernel_that_another_calls(tmp_path):
    package = tmp_path / "copy_of"
    package.mkdir()
    shutil.copy(ROOT / "forecasting_lib" / "compiled.py", package)
    header = "from copy_of.compiled import kernel\n"
    (package / "outer.py").write_text(
        header + "from copy_of.inner import inner\n@kernel\ndef outer():\n    return inner()\n"
    )

    def result_and_cache_hits(value):
        (package / "inner.py").write_text(header + f"@kernel\ndef inner():\n    return {value}\n")
        code = "from copy_of.outer import outer; print(outer(), len(outer.stats.cache_hits))"
        return subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path, text=True).split()

    assert [result_and_cache_hits(value) for value in (1, 1, 2)] == [["1", "0"], ["1", "1"], ["2", "0"]]
