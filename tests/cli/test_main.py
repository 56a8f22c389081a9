import json
import os
import subprocess
import sys
from importlib.metadata import version


def python(code, **options):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, check=True, **options).stdout


def test_help_loads_no_heavy_library():
    code = "import sys; from enose.cli.main import build_app; build_app(); print(*sys.modules)"
    assert not {"numpy", "pandas", "pydantic", "matplotlib"} & set(python(code).decode().split())


def test_any_script_is_printed_through_a_pipe_of_a_narrow_code_page(tmp_path):
    code = r"from enose.cli.main import main; main(['init', '\u5927\u80a0', '--json'])"
    printed = python(code, cwd=tmp_path, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "大肠" in json.loads(printed)["scenario"]


def test_the_version_is_that_of_the_installed_package(enose):
    assert enose("--version").out == f"enose-bench {version('enose-bench')}\n"
